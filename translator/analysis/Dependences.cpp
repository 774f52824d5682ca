#include "translator/analysis/Dependences.h"

#include "translator/check/LoopShape.h"
#include "translator/check/Selections.h"

#include "llvm/Support/CheckedArithmetic.h"

namespace penumbra {
namespace {

using namespace clang;

/// The element of a global array that `lvalue` is, or is a member of.
const Use *elementUnder(const Program &program, const Expr *lvalue) {
  lvalue = lvalue->IgnoreParens();
  while (isa<MemberExpr>(lvalue) && !cast<MemberExpr>(lvalue)->isArrow() && !program.useAt(lvalue))
    lvalue = cast<MemberExpr>(lvalue)->getBase()->IgnoreParens();
  const Use *use = program.useAt(lvalue);
  return use && use->subscripts.size() == use->array->rank() ? use : nullptr;
}

/// The offset of a subscript `i + c`.
Constant offsetAlong(const Program &program, const ArraySubscriptExpr *subscript,
                     const VarDecl *variable) {
  const auto sum = asIndexPlusOffset(program, subscript->getIdx(), [&](const DeclRefExpr *name) {
    return variableOf(name) == variable;
  });
  return sum ? sum->offset : std::nullopt;
}

/// Two accesses with the same `i + c` in one dimension meet only within one iteration.
bool meetOnlyInOneIteration(const Program &program, const Use &a, const Use *b,
                            const VarDecl *variable) {
  if (!b || a.array != b->array || program.spell(a.name) != program.spell(b->name))
    return false;
  return llvm::any_of(llvm::zip_equal(a.subscripts, b->subscripts), [&](const auto &pair) {
    const Constant offset = offsetAlong(program, std::get<0>(pair), variable);
    return offset && offset == offsetAlong(program, std::get<1>(pair), variable);
  });
}

std::string numberKey(Constant value, const GlobalArray &array) {
  return value ? std::to_string(*value) : formatted("{0}", static_cast<const void *>(&array));
}

/// Names a run-time extent by the variable that it is, if that has one value for all arrays.
std::string extentKey(const Program &program, const Effects &effects, const GlobalArray &array,
                      unsigned dimension) {
  if (const std::optional<TokenIndex> bracket = array.dimensions[dimension].runTimeExtent) {
    std::string spelling;
    for (TokenIndex token = *bracket; token < program.tokens.endOfGroup(*bracket); token++)
      spelling +=
          program.tokens[token].is(tok::l_paren) && program.tokens[token - 1].is(tok::identifier)
              ? numberKey(std::nullopt, array)
              : program.tokens.spelling(token) + " ";
    return spelling;
  }
  QualType type = writtenType(array.named);
  for (unsigned i = 0; i < dimension; i++)
    type = elementOf(type);
  // No address depends on a first extent that the type leaves open.
  if (!type->isArrayType() || type->isIncompleteArrayType())
    return "open";
  const VariableArrayType *variableLength = program.context.getAsVariableArrayType(type);
  const VarDecl *size = variableLength ? variableOf(variableLength->getSizeExpr()) : nullptr;
  if (size && effects.isImmutable(size))
    return formatted("{0}", static_cast<const void *>(size));
  // The extents in one parameter list are all evaluated on entry.
  const Decl *parameter = dyn_cast<ParmVarDecl>(array.declaration);
  if (variableLength && parameter &&
      !variableLength->getSizeExpr()->HasSideEffects(program.context)) {
    std::string key = formatted("{0} {1}", static_cast<const void *>(parameter->getDeclContext()),
                                program.spell(variableLength->getSizeExpr()));
    for (const Stmt *node : program.index.below(variableLength->getSizeExpr()))
      if (const auto *name = dyn_cast<DeclRefExpr>(node))
        key += formatted(" {0}", static_cast<const void *>(name->getDecl()));
    return key;
  }
  return numberKey(array.dimensions[dimension].extent, array);
}

} // namespace

Independence independenceOf(const Program &program, const Effects &effects,
                            const LoopShape &shape) {
  const Stmt *body = shape.loop->getBody();
  if (effects.hasOpaqueCall(shape.loop) || !effects.isInvariant(shape.bound, shape.loop) ||
      !effects.isPrivate(shape.variable) ||
      program.index
          .contains<ForStmt, WhileStmt, DoStmt, BreakStmt, GotoStmt, ReturnStmt, LabelStmt>(body) ||
      hasSection(program, body))
    return Independence::Unknown;

  // Each store's target is among these too.
  const std::vector<const Expr *> accesses = effects.loads(body);
  Independence result = Independence::Complete;
  for (const Stmt *node : program.index.below(body)) {
    const Expr *target = storeTarget(node);
    if (!target)
      continue;
    if (const VarDecl *scalar = variableOf(target)) {
      if (!effects.isPrivate(scalar) || !scalar->getType()->isArithmeticType())
        return Independence::Unknown;
      if (program.tokens.indexOf(scalar->getLocation()) < program.begin(body))
        result = Independence::ThroughMemory;
      continue;
    }
    const Use *element = elementUnder(program, target);
    if (!element || target->getType().isVolatileQualified())
      return Independence::Unknown;
    for (const Expr *access : accesses) {
      const VarDecl *variable = variableOf(access);
      if (!(variable && effects.isPrivate(variable)) &&
          !effects.areDisjoint(effects.objectOf(target), effects.objectOf(access)) &&
          !meetOnlyInOneIteration(program, *element, elementUnder(program, access), shape.variable))
        return Independence::Unknown;
    }
  }
  return result;
}

bool sidesMayOverlap(const Program &program, const Effects &effects,
                     const ArrayAssignment &assignment) {
  const Expr *left = assignment.statement->getLHS()->IgnoreParens();
  const Expr *right = assignment.statement->getRHS();
  const bool mayRepeatElements =
      left->HasSideEffects(program.context, false) ||
      program.index.any<ArraySubscriptExpr>(left, [&](const ArraySubscriptExpr *subscript) {
        return hasSection(program, subscript->getIdx());
      });
  return effects.hasOpaqueCall(right) || llvm::any_of(effects.loads(right), [&](const Expr *load) {
           return !variableOf(load) &&
                  !effects.areDisjoint(effects.objectOf(left), effects.objectOf(load)) &&
                  (mayRepeatElements || program.spell(load) != program.spell(left));
         });
}

std::string layoutKey(const Program &program, const Effects &effects, const GlobalArray &array) {
  std::string key = formatted("{0}", static_cast<const void *>(array.with));
  for (const auto &[i, dimension] : llvm::enumerate(array.dimensions))
    key += formatted("[{0} {1} {2} {3} {4} {5}]", extentKey(program, effects, array, i),
                     dimension.axis.value_or(frontend::maxRank),
                     numberKey(dimension.axis ? dimension.offset : 0, array),
                     numberKey(dimension.below, array), numberKey(dimension.above, array),
                     dimension.hasFullShadow);
  return key;
}

Constant constantStride(const GlobalArray &array, unsigned dimension) {
  Constant stride = 1;
  for (unsigned i = dimension + 1; i < array.rank() && stride; i++) {
    const GlobalArray::Dimension &inner = array.dimensions[i];
    const bool isWhole =
        inner.hasFullShadow || !array.axisOf(i) || !array.axisOf(i)->isDistributed();
    if (!isWhole || !inner.extent || !inner.below || !inner.above)
      return std::nullopt;
    stride = llvm::checkedMul(*stride, *inner.extent + *inner.below + *inner.above);
  }
  return stride;
}

} // namespace penumbra
