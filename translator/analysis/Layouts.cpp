#include "translator/analysis/Layouts.h"

#include "translator/check/Selections.h"

#include "llvm/Support/CheckedArithmetic.h"

namespace penumbra {
namespace {

using namespace clang;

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
