#include "translator/kernels/Types.h"

#include "clang/Basic/SourceManager.h"

namespace penumbra {

using namespace clang;

bool isDeclaredAbove(const Program &program, const FunctionDecl *function,
                     const Decl *declaration) {
  const TokenIndex start = program.tokens.indexOf(function->getBeginLoc());
  return llvm::any_of(declaration->redecls(), [&](const Decl *one) {
    const auto found = program.tokens.indexByLocation.find(one->getLocation());
    const auto *callee = dyn_cast<FunctionDecl>(one);
    if (found == program.tokens.indexByLocation.end() || (callee && callee->isImplicit()))
      return !callee || callee->getName().starts_with("__");
    return found->second < start &&
           one->getLexicalDeclContext()->getRedeclContext()->isTranslationUnit();
  });
}

static std::optional<std::string> spellAt(const Program &program, const FunctionDecl *function,
                                          QualType type, ExtentSpeller extent, unsigned depth) {
  const auto inner = [&](QualType part) {
    return spellAt(program, function, part, extent, depth + 1);
  };
  const std::string qualifiers = std::string(type.isLocalConstQualified() ? " const" : "") +
                                 (type.isLocalVolatileQualified() ? " volatile" : "");
  const Type *bare = type.getTypePtr();
  if (const auto *alias = dyn_cast<TypedefType>(bare);
      alias && isDeclaredAbove(program, function, alias->getDecl()))
    return alias->getDecl()->getName().str() + qualifiers;
  if (const QualType plain = type.getSingleStepDesugaredType(program.context); plain != type)
    return spellAt(program, function, plain, extent, depth);

  if (const auto *tag = dyn_cast<TagType>(bare)) {
    const TagDecl *declaration = tag->getDecl();
    const bool hasName =
        declaration->getIdentifier() && isDeclaredAbove(program, function, declaration);
    if (hasName)
      return formatted("{0} {1}{2}", declaration->getKindName(), declaration->getName(),
                       qualifiers);
    const auto *enumeration = dyn_cast<EnumDecl>(declaration);
    return enumeration
               ? inner(enumeration->getIntegerType().withCVRQualifiers(type.getCVRQualifiers()))
               : std::nullopt;
  }
  if (const auto *pointer = dyn_cast<PointerType>(bare)) {
    // The extents behind a second pointer could only be had by following the first.
    const std::optional<std::string> pointee = depth > 0 && type->isVariablyModifiedType()
                                                   ? std::nullopt
                                                   : inner(pointer->getPointeeType());
    return pointee ? std::optional(*pointee + " *" + qualifiers) : std::nullopt;
  }
  if (const ArrayType *array = program.context.getAsArrayType(type)) {
    const std::optional<std::string> element = inner(array->getElementType());
    const auto *fixed = dyn_cast<ConstantArrayType>(array);
    const std::string count = fixed                           ? std::to_string(fixed->getZExtSize())
                              : isa<VariableArrayType>(array) ? extent(depth)
                                                              : "";
    return element ? std::optional(formatted("__typeof__({0}[{1}])", *element, count))
                   : std::nullopt;
  }
  if (!isa<BuiltinType, ComplexType>(bare))
    return std::nullopt;
  PrintingPolicy policy = program.context.getPrintingPolicy();
  policy.Bool = false;
  return QualType(bare, 0).getAsString(policy) + qualifiers;
}

std::optional<std::string> spellAbove(const Program &program, const FunctionDecl *function,
                                      QualType type, ExtentSpeller extent) {
  return spellAt(program, function, type, extent, 0);
}

} // namespace penumbra
