// Makes Clang take the `#if` branches that the back-end compiler will take.
//
// User files see the back end's predefined macros. System headers go on seeing Clang's, since they
// would otherwise use extensions that Clang lacks.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace clang {
class IdentifierInfo;
class MacroInfo;
class Preprocessor;
class SourceLocation;
} // namespace clang

namespace penumbra {

class BackEndMacros {
public:
  /// `definitions` is the output of `-dM -E`. Call before the main file is entered.
  BackEndMacros(clang::Preprocessor &preprocessor, llvm::StringRef definitions);

  /// Call whenever the preprocessor moves to another file, after the predefines.
  void enterFile(bool isUserFile, clang::SourceLocation location);

private:
  struct Difference {
    clang::IdentifierInfo *name;
    clang::MacroInfo *ofClang, *ofBackEnd; // null if undefined
  };

  void findDifferences();

  clang::Preprocessor &preprocessor;
  std::vector<std::string> names;
  std::vector<Difference> differences;
  bool isBackEndsTurn = false;
};

} // namespace penumbra
