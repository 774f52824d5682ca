#include "translator/analysis/Stencils.h"

#include "translator/check/LoopShape.h"

#include "clang/AST/RecordLayout.h"

namespace penumbra {
namespace {

using namespace clang;

/// `coefficient * i + reach`, for one loop variable i.
struct Linear {
  int64_t coefficient = 0;
  Reach reach;

  Linear scaled(int64_t factor) const {
    const int64_t a = reach.low * factor, b = reach.high * factor;
    return {coefficient * factor, {std::min(a, b), std::max(a, b)}};
  }
  Linear plus(const Linear &other) const {
    return {coefficient + other.coefficient,
            {reach.low + other.reach.low, reach.high + other.reach.high}};
  }
  bool isConstant() const { return coefficient == 0 && reach.low == reach.high; }
  /// Keeps every product of two such forms inside 64 bits.
  bool isModest() const {
    return std::max({std::abs(coefficient), std::abs(reach.low), std::abs(reach.high)}) < INT32_MAX;
  }
};

class SubscriptReader {
public:
  SubscriptReader(const Program &program, const Effects &effects, const VarDecl *index)
      : program(program), effects(effects), index(index) {}

  std::optional<Linear> read(const Expr *expression) {
    const std::optional<Linear> form =
        budget-- > 0 ? readForm(expression->IgnoreParenImpCasts()) : std::nullopt;
    return form && form->isModest() ? form : std::nullopt;
  }

private:
  std::optional<Linear> readForm(const Expr *expression) {
    if (const Constant value = program.constant(expression); value && *value != INT64_MIN)
      return Linear{0, {*value, *value}};
    if (const VarDecl *variable = variableOf(expression))
      return readVariable(variable, expression);
    if (const auto *unary = dyn_cast<UnaryOperator>(expression);
        unary && unary->getOpcode() == UO_Minus) {
      const std::optional<Linear> operand = read(unary->getSubExpr());
      return operand ? std::optional(operand->scaled(-1)) : std::nullopt;
    }
    const auto *binary = dyn_cast<BinaryOperator>(expression);
    const std::optional<Linear> left = binary ? read(binary->getLHS()) : std::nullopt;
    const std::optional<Linear> right = left ? read(binary->getRHS()) : std::nullopt;
    if (right && binary->isAdditiveOp())
      return left->plus(right->scaled(binary->getOpcode() == BO_Sub ? -1 : 1));
    if (right && binary->getOpcode() == BO_Mul && (left->isConstant() || right->isConstant()))
      return left->isConstant() ? right->scaled(left->reach.low) : left->scaled(right->reach.low);
    return std::nullopt;
  }

  std::optional<Linear> readVariable(const VarDecl *variable, const Stmt *place) {
    if (variable == index)
      return Linear{1, {}};
    if (variable->getInit() &&
        (effects.isImmutable(variable) || variable->getType().isConstQualified()))
      return read(variable->getInit());
    while (const auto *loop = program.index.enclosing<ForStmt>(place)) {
      if (controlVariable(loop) == variable)
        return valuesOf(loop);
      place = loop;
    }
    return std::nullopt;
  }

  std::optional<Linear> valuesOf(const ForStmt *loop) {
    const auto found = shapeOf(program, loop);
    const auto *shape = std::get_if<LoopShape>(&found);
    if (!shape || constantStep(program, *shape) != (shape->countsDown ? -1 : 1))
      return std::nullopt;
    const std::optional<Linear> first = read(shape->first), bound = read(shape->bound);
    if (!first || !bound || first->coefficient != bound->coefficient)
      return std::nullopt;
    const int64_t excluded = shape->includesBound ? 0 : 1;
    const Reach reach = shape->countsDown ? Reach{bound->reach.low + excluded, first->reach.high}
                                          : Reach{first->reach.low, bound->reach.high - excluded};
    return reach.low <= reach.high ? std::optional(Linear{first->coefficient, reach})
                                   : std::nullopt;
  }

  const Program &program;
  const Effects &effects;
  const VarDecl *index;
  int budget = 256; // locals may be defined by each other to any depth
};

StencilAccess::Dimension dimensionOf(const Program &program, const Effects &effects,
                                     const Nest &nest, const Use &use, unsigned dimension) {
  const GlobalArray::Dimension &along = use.array->dimensions[dimension];
  const auto level = llvm::find_if(nest.levels, [&](const Level &candidate) {
    return nest.on == use.array->with && along.axis && candidate.axis == along.axis &&
           program.statementRange(candidate.shape.loop->getBody())
               .contains(program.begin(use.name));
  });
  if (level == nest.levels.end())
    return {};
  const std::optional<Linear> form = SubscriptReader(program, effects, level->shape.variable)
                                         .read(use.subscripts[dimension]->getIdx());
  const Constant loopOffset = nest.axes[*along.axis].offset;
  if (!form || form->coefficient != 1 || !along.offset || !loopOffset)
    return {&*level, std::nullopt};
  const int64_t shift = *along.offset - *loopOffset;
  return {&*level, Reach{form->reach.low + shift, form->reach.high + shift}};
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
    isNarrowed &= member && !member->refersToBitField();
    if (isNarrowed) {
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
  return program.index.any<Stmt>(root, [&](const Stmt *jump) {
    return isa<BreakStmt, ReturnStmt, GotoStmt>(jump) ||
           (isa<ContinueStmt>(jump) && program.begin(jump) < at);
  });
}

bool StencilAccess::isCentred() const {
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
  for (const Use &use : usesIn(program, program.statementRange(body))) {
    if (use.subscripts.size() != use.array->rank())
      continue;
    StencilAccess access{
        &use, accessOf(program, use.subscripts.back()), isConditional(program, use.name, body), {}};
    for (unsigned dimension = 0; dimension < use.array->rank(); dimension++)
      access.dimensions.push_back(dimensionOf(program, effects, nest, use, dimension));
    if (access.element.reads || access.element.writes)
      stencil.push_back(std::move(access));
  }
  return stencil;
}

llvm::DenseSet<const GlobalArray *> aliasedArrays(const Program &program) {
  llvm::DenseSet<const GlobalArray *> aliased;
  for (const GlobalArray &array : program.arrays)
    if (array.storage == GlobalArray::Storage::Parameter ||
        array.storage == GlobalArray::Storage::Borrowed)
      aliased.insert(&array);
  for (const auto &[token, use] : program.uses) {
    if (program.index.enclosing<UnaryExprOrTypeTraitExpr>(use.name))
      continue;
    const Stmt *user = program.index.user(use.name);
    if (use.subscripts.size() == use.array->rank()) {
      const ElementAccess access = accessOf(program, use.subscripts.back());
      if (!access.reads && !access.writes)
        aliased.insert(use.array);
    } else if (const auto *store =
                   user && storeTarget(user) == use.name ? dyn_cast<BinaryOperator>(user) : nullptr;
               !(store && asCallOf(store->getRHS()->IgnoreParenCasts(), "xmp_malloc")) &&
               !asCallOf(user, "free")) {
      aliased.insert(use.array);
    }
  }
  return aliased;
}

} // namespace penumbra
