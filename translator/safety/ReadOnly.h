// Functions that change nothing but their own variables, so that a rerun may call them twice.
#pragma once

#include "translator/analysis/Effects.h"

namespace penumbra {

class ReadOnlyFunctions {
public:
  ReadOnlyFunctions(const Program &program, const Effects &effects)
      : program(program), effects(effects) {}

  /// By the callee's body in this file, or by its attribute `pure` or `const`.
  bool includesCalleeOf(const clang::CallExpr *call);
  /// Those that other files may call for a value. Each tells them so, by XMPRT_PROMISES.
  std::vector<const clang::FunctionDecl *> exported();

private:
  bool includes(const clang::FunctionDecl *function);
  bool isHarmless(const clang::Stmt *node);

  const Program &program;
  const Effects &effects;
  std::map<const clang::FunctionDecl *, bool> known;
};

} // namespace penumbra
