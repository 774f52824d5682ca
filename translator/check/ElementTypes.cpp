#include "translator/check/ElementTypes.h"

#include "clang/Basic/TargetInfo.h"

namespace penumbra {

using clang::BuiltinType;

static constexpr const char *opaque = "XMPRT_OPAQUE";

std::string runtimeTypeName(const clang::ASTContext &context, clang::QualType type) {
  type = type.getAtomicUnqualifiedType();
  if (type->isBooleanType())
    return "XMPRT_BOOL";
  if (type->isIntegerType() && !type->isBitIntType())
    return (type->isUnsignedIntegerOrEnumerationType() ? "XMPRT_UINT" : "XMPRT_INT") +
           std::to_string(context.getTypeSize(type));

  const auto *complex = type->getAs<clang::ComplexType>();
  const auto *real = (complex ? complex->getElementType() : type)->getAs<BuiltinType>();
  const std::string suffix = complex ? "_COMPLEX" : "";
  switch (real ? real->getKind() : BuiltinType::Void) {
  case BuiltinType::Float:
    return "XMPRT_FLOAT" + suffix;
  case BuiltinType::Double:
    return "XMPRT_DOUBLE" + suffix;
  case BuiltinType::LongDouble:
    // Under -mlong-double-64 or -128 it is another type than the runtime's.
    if (context.getTypeSize(real) == 64)
      return "XMPRT_DOUBLE" + suffix;
    if (!context.getTargetInfo().getTriple().isX86() ||
        &context.getTargetInfo().getLongDoubleFormat() != &llvm::APFloat::IEEEquad())
      return "XMPRT_LONG_DOUBLE" + suffix;
    [[fallthrough]];
  case BuiltinType::Float128:
    return complex ? opaque : "XMPRT_FLOAT128";
  default:
    return opaque;
  }
}

bool isNumeric(const clang::ASTContext &context, clang::QualType type) {
  return runtimeTypeName(context, type) != opaque;
}

} // namespace penumbra
