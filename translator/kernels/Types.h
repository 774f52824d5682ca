// Spells a function's types where its own declarations are not in scope.
#pragma once

#include "translator/check/Program.h"

namespace penumbra {

/// Gives the extent of the variable-length array that is so many pointers and subscripts deep.
using ExtentSpeller = llvm::function_ref<std::string(unsigned depth)>;

/// C for the type just above `function`, in a form that a name can follow: `double *`, or
/// `__typeof__(double[5])`. Absent if it needs a type that has no name there.
std::optional<std::string> spellAbove(
    const Program &program, const clang::FunctionDecl *function, clang::QualType type,
    ExtentSpeller extent = [](unsigned) { return ""; });

/// Whether the declaration is at file scope, ahead of the function.
bool isDeclaredAbove(const Program &program, const clang::FunctionDecl *function,
                     const clang::Decl *declaration);

} // namespace penumbra
