// Makes a SerialNest of one statement, or says why it cannot be divided.
#pragma once

#include "translator/serial/Nests.h"

namespace penumbra {

/// Whether code after a nest may read what the nest leaves in a variable.
class Liveness {
public:
  Liveness(const Program &program, const Effects &effects) : program(program), effects(effects) {}

  bool isLiveAfter(const clang::Stmt *nest, const clang::VarDecl *variable);

private:
  const Program &program;
  const Effects &effects;
  llvm::DenseSet<const clang::Stmt *> seen;
  llvm::DenseMap<const clang::VarDecl *, std::vector<const clang::Expr *>> reads;
};

/// Throws an obstacle as a Mistake.
SerialNest liftNest(const Program &program, const Effects &effects, Sums sums, Slices &slices,
                    Liveness &liveness, const clang::Stmt *statement);

} // namespace penumbra
