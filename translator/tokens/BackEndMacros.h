// Makes Clang take the `#if` branches that the back-end compiler will take.
//
// User files see the back end's predefined macros, and its answers to __has_builtin and its kin.
// System headers see the macros that only the back end has, such as __AVX2__. For the rest they go
// on seeing Clang's, since they would otherwise use extensions that Clang lacks.
#pragma once

#include "translator/Translate.h"

#include "llvm/ADT/StringMap.h"

namespace clang {
class IdentifierInfo;
class MacroArgs;
class MacroInfo;
class Preprocessor;
class SourceLocation;
class Token;
} // namespace clang

namespace penumbra {

class BackEndMacros {
public:
  /// Each sees more of the back end's macros than the one before.
  enum class FileKind { ClangHeader, SystemHeader, UserFile };

  /// Call before the main file is entered.
  BackEndMacros(clang::Preprocessor &preprocessor, const BackEnd &backEnd);

  /// Call whenever the preprocessor moves to another file, after the predefines.
  void enterFile(FileKind kind, clang::SourceLocation location);

  /// Call before any macro is expanded. If it is __has_builtin or one of its kin, this asks the
  /// back end and makes the answer the macro's value.
  void answer(const clang::Token &name, const clang::MacroInfo &macro,
              const clang::MacroArgs *arguments);

private:
  struct Difference {
    clang::IdentifierInfo *name;
    clang::MacroInfo *ofClang, *ofBackEnd; // null if undefined

    clang::MacroInfo *seenBy(FileKind kind) const;
  };

  void findDifferences();

  clang::Preprocessor &preprocessor;
  const BackEnd &backEnd;
  std::vector<std::string> names;
  std::vector<Difference> differences;
  llvm::StringMap<std::string> answers; // by question
  FileKind current = FileKind::ClangHeader;
};

} // namespace penumbra
