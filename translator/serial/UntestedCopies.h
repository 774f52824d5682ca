// Copies of helpers without the tests of plain code, for kernels to call.
#pragma once

#include "translator/lower/Emitter.h"

namespace penumbra {

class UntestedCopies {
public:
  explicit UntestedCopies(Emitter &emitter) : emitter(emitter) {}

  /// Makes the calls below `root` go to the copies, in the emitter's present edits.
  void redirectCalls(const clang::Stmt *root);

private:
  std::string copyOf(const clang::FunctionDecl *function, const clang::FunctionDecl *caller);

  Emitter &emitter;
  std::map<const clang::FunctionDecl *, std::string> names;
};

} // namespace penumbra
