// Sets Clang up to read C as the back end does: for its target, with its headers and, for gcc,
// with its extensions. BackEndMacros.h does the same for `#if`.
#pragma once

#include "translator/Translate.h"

#include "llvm/ADT/IntrusiveRefCntPtr.h"

namespace clang {
class CompilerInstance;
}
namespace llvm::vfs {
class FileSystem;
}

namespace penumbra {

/// The command line of Clang's driver.
std::vector<std::string> clangArguments(const TranslationRequest &request);

/// The real files, less the compilers' own headers that would mislead Clang.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem>
visibleFiles(const clang::CompilerInstance &compiler, const BackEnd &backEnd);

/// C to put before the main file: stand-ins for gcc's built-in types and functions.
std::string extensionDeclarations(const BackEnd &backEnd);

/// Whether the back end keeps old-style functions and implicit declarations in its C23 mode.
bool hasDraftOfC23(const BackEnd &backEnd);

} // namespace penumbra
