#include "translator/analysis/Stencils.h"

#include "clang/AST/RecordLayout.h"

namespace penumbra {
namespace {

using namespace clang;

StencilAccess::Dimension dimensionOf(const Footprint &footprint, const ArrayAccess &access,
                                     unsigned dimension) {
  const std::optional<Anchor> anchor = anchorOf(footprint, access, dimension);
  const OwnerIndex *ownerIndex = anchor ? anchor->ownerIndex : nullptr;
  if (!ownerIndex || !ownerIndex->level || ownerIndex->level->axis != anchor->axis ||
      ownerIndex->nest->construct != footprint.construct ||
      ownerIndex->nest->on != access.array().with)
    return {};
  const std::optional<Distance> distance =
      distanceOf(footprint, access, dimension, anchor->index, Wrapping::Ignore);
  return {ownerIndex->level,
          distance && distance->isCertain ? std::optional(distance->reach) : std::nullopt};
}

/// `a[i + 1]` on the right of `a[i + 1] = ...` is the reading half of one update.
bool isUpdatedInPlace(const Program &program, const Expr *lvalue) {
  for (const Stmt *node = lvalue; isa_and_nonnull<Expr>(node); node = program.index.parent(node))
    if (const Expr *target = storeTarget(node))
      return program.spell(target) == program.spell(lvalue);
  return false;
}

} // namespace

ElementAccess accessOf(const Program &program, const Expr *element) {
  const ASTContext &context = program.context;
  const auto sizeOf = [&](QualType type) {
    return type->isConstantSizeType() ? context.getTypeSizeInChars(type).getQuantity() : 0;
  };
  ElementAccess access{element, false, false, 0, sizeOf(element->getType())};
  bool isNarrowed = true;
  while (const auto *user = dyn_cast_or_null<Expr>(program.index.user(access.lvalue))) {
    const auto *member = dyn_cast<MemberExpr>(user);
    const auto *subscript = dyn_cast<ArraySubscriptExpr>(user);
    if (!(member && !member->isArrow()) &&
        !(subscript && access.lvalue->getType()->isArrayType() &&
          subscript->getBase()->IgnoreParenImpCasts() == access.lvalue))
      break;
    const Constant entry = member ? std::nullopt : program.constant(subscript->getIdx());
    isNarrowed &=
        member ? !member->refersToBitField()
               : entry >= 0 && *entry < access.size / std::max<int64_t>(sizeOf(user->getType()), 1);
    if (isNarrowed && !member) {
      access.size = sizeOf(subscript->getType());
      access.offset += *entry * access.size;
    } else if (isNarrowed) {
      access.offset += static_cast<int64_t>(context.getFieldOffset(member->getMemberDecl()) /
                                            context.getCharWidth());
      access.size = sizeOf(member->getType());
    }
    access.lvalue = user;
  }
  const Stmt *user = program.index.user(access.lvalue);
  const auto *unary = dyn_cast_or_null<UnaryOperator>(user);
  if (!user || access.lvalue->getType()->isArrayType() ||
      (unary && unary->getOpcode() == UO_AddrOf) ||
      program.index.enclosing<UnaryExprOrTypeTraitExpr>(element))
    return access;
  const auto *assignment = dyn_cast<BinaryOperator>(user);
  const bool isTarget = storeTarget(user) == access.lvalue;
  access.reads = !(isTarget && assignment && assignment->getOpcode() == BO_Assign);
  access.writes = isTarget || isUpdatedInPlace(program, access.lvalue);
  return access;
}

bool isConditional(const Program &program, const Stmt *node, const Stmt *root) {
  const TokenIndex at = program.begin(node);
  for (; node != root; node = program.index.parent(node)) {
    const Stmt *parent = program.index.parent(node);
    const auto *binary = dyn_cast<BinaryOperator>(parent);
    if (isa<IfStmt, SwitchStmt, WhileStmt, AbstractConditionalOperator, GenericSelectionExpr,
            ChooseExpr>(parent) ||
        (binary && binary->isLogicalOp()) ||
        (isa<Expr>(node) && isa<DeclStmt>(parent) &&
         llvm::none_of(cast<DeclStmt>(parent)->decls(), [&](const Decl *declaration) {
           return isa<VarDecl>(declaration) && cast<VarDecl>(declaration)->getInit() == node;
         })))
      return true;
  }
  return llvm::any_of(program.index.jumpsBelow(root), [&](const Stmt *jump) {
    return !isa<ContinueStmt>(jump) || program.begin(jump) < at;
  });
}

const Stmt *commonAncestor(const Program &program, const Stmt *first, const Stmt *later) {
  while (program.begin(later) > program.begin(first))
    later = program.index.parent(later);
  return later;
}

bool isSureToFollow(const Program &program, const Stmt *first, const Stmt *later) {
  const Stmt *block = commonAncestor(program, first, later), *statement = later;
  if (!isa<CompoundStmt>(block))
    return isa<DeclStmt>(block) && !isConditional(program, later, block);
  while (program.index.parent(statement) != block)
    statement = program.index.parent(statement);
  const bool isReturned = isa<ReturnStmt>(statement);
  return !isConditional(program, later,
                        isReturned ? cast<ReturnStmt>(statement)->getRetValue() : statement) &&
         llvm::none_of(program.index.jumpsBelow(block), [&](const Stmt *jump) {
           return program.begin(first) < program.begin(jump) &&
                  program.begin(jump) < program.begin(statement);
         });
}

bool StencilAccess::isOwnElement() const {
  for (const auto &[i, dimension] : llvm::enumerate(dimensions))
    if (use->array->axisOf(i) && !(dimension.reach && dimension.reach->isZero()) &&
        (use->array->axisOf(i)->isDistributed() || use->array->dimensions[i].below != 0 ||
         use->array->dimensions[i].above != 0))
      return false;
  for (const GlobalArray::Dimension &dimension : use->array->dimensions)
    if (!dimension.axis && (dimension.below != 0 || dimension.above != 0))
      return false;
  return true;
}

std::vector<StencilAccess> stencilOf(const Program &program, const Effects &effects,
                                     const Nest &nest) {
  std::vector<StencilAccess> stencil;
  const Stmt *body = nest.construct->body;
  const Footprint &footprint = footprintOf(program, effects, *nest.construct);
  llvm::DenseMap<const Use *, const ArrayAccess *> accesses;
  for (const ArrayAccess &access : footprint.accesses)
    if (!access.isInCallee && !access.isThroughPointer)
      accesses.try_emplace(access.use, &access);
  for (const Use &use : usesIn(program, program.statementRange(body))) {
    if (use.subscripts.size() != use.array->rank())
      continue;
    StencilAccess entry{
        &use, accessOf(program, use.subscripts.back()), isConditional(program, use.name, body), {}};
    const ArrayAccess *access = accesses.lookup(&use);
    for (unsigned dimension = 0; dimension < use.array->rank(); dimension++)
      entry.dimensions.push_back(access ? dimensionOf(footprint, *access, dimension)
                                        : StencilAccess::Dimension());
    if (entry.element.reads || entry.element.writes)
      stencil.push_back(std::move(entry));
  }
  return stencil;
}

} // namespace penumbra
