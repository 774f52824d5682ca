// C's types as the runtime knows them.
#pragma once

#include "clang/AST/ASTContext.h"

namespace penumbra {

/// The name of the xmprt_type for `type`.
std::string runtimeTypeName(const clang::ASTContext &context, clang::QualType type);

/// Whether the runtime can compute with `type`, and not only copy it.
bool isNumeric(const clang::ASTContext &context, clang::QualType type);

} // namespace penumbra
