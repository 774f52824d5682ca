#include "translator/check/Selections.h"

#include "translator/check/Coarrays.h"
#include "translator/tokens/Markers.h"

#include "clang/AST/TypeLoc.h"

namespace penumbra {

using namespace clang;

QualType elementOf(QualType type) {
  if (const ArrayType *array = type->getAsArrayTypeUnsafe())
    return array->getElementType().withCVRQualifiers(type.getCVRQualifiers());
  return type->isPointerType() ? type->getPointeeType() : QualType();
}

Constant constantExtent(const Program &program, QualType type) {
  const ConstantArrayType *array = program.context.getAsConstantArrayType(type);
  return array ? Constant(array->getSExtSize()) : std::nullopt;
}

std::vector<TokenIndex> runTimeExtents(const Program &program, const NamedDecl *declaration) {
  std::vector<TokenIndex> brackets;
  TypeLoc type = cast<DeclaratorDecl>(declaration)->getTypeSourceInfo()->getTypeLoc();
  for (; !type.isNull(); type = type.getNextTypeLoc()) {
    if (type.getAs<PointerTypeLoc>())
      brackets.push_back(0);
    const auto array = type.getAs<ArrayTypeLoc>();
    if (!array)
      continue;
    // The marker that made the extent constant holds the real one.
    const auto *marker = dyn_cast_or_null<ChooseExpr>(
        array.getSizeExpr() ? array.getSizeExpr()->IgnoreImplicit() : nullptr);
    const TokenIndex bracket = program.tokens.indexOf(array.getLBracketLoc());
    const bool isMarked = marker && program.syntax.fileScopeExtents.count(bracket);
    brackets.push_back(isMarked && !program.constant(marker->getLHS()) ? bracket : 0);
  }
  return brackets;
}

Constant requireInteger(const Program &program, const Expr *expression) {
  if (!expression->getType().getAtomicUnqualifiedType()->isIntegerType())
    reject(program.begin(expression), "expected an integer, but '{0}' has type '{1}'",
           program.spell(expression), program.spell(expression->getType()));
  return program.constant(expression);
}

bool isSection(const ArraySubscriptExpr *expression) {
  return asCallOf(expression->getRHS()->IgnoreImpCasts(), sectionMarker);
}

bool hasSection(const Program &program, const Stmt *root) {
  return program.index.any<ArraySubscriptExpr>(root, isSection);
}

Subscript subscriptOf(const Program &program, const ArraySubscriptExpr *expression) {
  const TokenRange inside{program.rangeOf(expression->getLHS()).end + 1,
                          program.rangeOf(expression).end - 1};
  if (!isSection(expression))
    return {false, expression->getIdx(), nullptr, nullptr, inside};
  const SectionSyntax &syntax = program.syntax.sections.at(inside.begin - 1);
  auto argument = cast<CallExpr>(expression->getRHS()->IgnoreImpCasts())->arg_begin();
  const auto next = [&](TokenRange part) -> const Expr * {
    return part.empty() ? nullptr : cast<ParenExpr>((*argument++)->IgnoreImpCasts())->getSubExpr();
  };
  return {true, next(syntax.base), next(syntax.length), next(syntax.step), inside};
}

const Expr *postfixBase(const Expr *expression) {
  if (const auto *subscript = dyn_cast<ArraySubscriptExpr>(expression))
    return subscript->getBase()->IgnoreParenImpCasts();
  if (const auto *member = dyn_cast<MemberExpr>(expression))
    return member->getBase()->IgnoreParenImpCasts();
  return objectOfSelector(expression);
}

bool isStatement(const Program &program, const Expr *expression) {
  const Stmt *parent = program.index.parent(expression);
  if (const auto *branch = dyn_cast_or_null<IfStmt>(parent))
    return branch->getCond() != expression;
  if (const auto *loop = dyn_cast_or_null<ForStmt>(parent))
    return loop->getBody() == expression;
  if (const auto *loop = dyn_cast_or_null<WhileStmt>(parent))
    return loop->getBody() == expression;
  if (const auto *loop = dyn_cast_or_null<DoStmt>(parent))
    return loop->getBody() == expression;
  return isa_and_nonnull<CompoundStmt, LabelStmt, SwitchCase>(parent);
}

Extent extentOf(const Program &program, const Expr *base, unsigned dimension) {
  if (const GlobalArray *array = program.findArray(base)) {
    const GlobalArray::Dimension &along = array->dimensions[dimension];
    return {true, along.extent, along.below, along.above};
  }
  QualType type = writtenType(base);
  for (; dimension > 0; dimension--)
    type = elementOf(type);
  const Constant size = constantExtent(program, type);
  // `m[0]` at the end of a struct is the old spelling of `m[]`.
  if (size == 0 || (!size && !type->isVariableArrayType()))
    return {};
  return {true, size};
}

std::pair<const Expr *, unsigned> rootOf(const ArraySubscriptExpr *expression) {
  unsigned dimension = 0;
  const Expr *base = expression->getBase()->IgnoreParenImpCasts();
  for (; isa<ArraySubscriptExpr>(base) && base->getType()->isArrayType(); dimension++)
    base = cast<ArraySubscriptExpr>(base)->getBase()->IgnoreParenImpCasts();
  return {base, dimension};
}

Constant checkSubscript(const Program &program, const Expr *base, unsigned dimension,
                        const Subscript &subscript, bool mayRunOn) {
  const TokenIndex at = subscript.inside.begin;
  const auto part = [&](const Expr *written, Constant absent) {
    return written ? requireInteger(program, written) : absent;
  };
  const Extent extent = extentOf(program, base, dimension);
  const Constant first = part(subscript.first, 0), step = part(subscript.step, 1);
  Constant length = subscript.isTriplet ? part(subscript.length, std::nullopt) : 1;
  if (step == 0)
    reject(at, "a section's step must not be 0");
  if (length.value_or(1) < 1)
    reject(at, "a section's length is {0}, but must be at least 1", *length);
  if (subscript.isTriplet && !subscript.length) {
    if (!extent.isKnown)
      reject(at, "the extent of '{0}' is unknown, so this section needs a length",
             program.spell(base));
    if (first && step && extent.size)
      length = std::max<int64_t>(1, *step > 0 ? (*extent.size - *first - 1) / *step + 1
                                              : *first / -*step + 1);
  }
  if ((mayRunOn && dimension > 0) || !first || !extent.size || !extent.below || !extent.above)
    return length;
  const __int128 last = length && step ? *first + __int128{*length - 1} * *step : *first;
  for (const __int128 index : {__int128{*first}, last})
    if (length && (index < -*extent.below || index >= *extent.size + *extent.above))
      reject(at, "index {0} is outside '{1}', whose extent is {2} in this dimension{3}",
             static_cast<int64_t>(index), program.spell(base), *extent.size,
             subscript.length ? "; the second part of a section is a length" : "");
  return length;
}

std::vector<Constant> completeSelection(const Program &program, Selection &selection) {
  selection.array = program.findArray(selection.base);
  selection.element = writtenType(selection.base);
  if (selection.element->isPointerType() &&
      (selection.array || selection.isSinglePointee || !selection.subscripts.empty())) {
    selection.element = selection.element->getPointeeType();
    selection.rank = 1;
  }
  for (; selection.element->isArrayType(); selection.rank++)
    selection.element = elementOf(selection.element);

  const TokenIndex at = program.begin(selection.base);
  const std::string name = program.spell(selection.base);
  if (selection.subscripts.size() > selection.rank)
    reject(at, "'{0}' has {1}, but is given {2}", name, counted(selection.rank, "dimension"),
           counted(selection.subscripts.size(), "subscript"));
  if (selection.rank > frontend::maxRank)
    reject(at, "'{0}' has {1} dimensions; the limit is {2}", name, selection.rank,
           frontend::maxRank);
  if (selection.element->isIncompleteType() || selection.element->isFunctionType())
    reject(at, "'{0}' has elements of the incomplete type '{1}'", name,
           program.spell(selection.element));

  std::vector<Constant> shape;
  for (const auto &[dimension, subscript] : llvm::enumerate(selection.subscripts))
    if (const Constant length = checkSubscript(program, selection.base, dimension, subscript);
        subscript.isTriplet)
      shape.push_back(length);
  return shape;
}

} // namespace penumbra
