// Whether a nest means the same in a function of its own, above the one that it stands in.
#pragma once

#include "translator/analysis/Effects.h"
#include "translator/kernels/Kernel.h"

#include "llvm/ADT/StringSet.h"

namespace penumbra {

/// What the caller has found out about the nest.
struct OutlineRequest {
  const clang::Stmt *body = nullptr;
  TokenRange tokens;
  /// The variables that it stores to.
  std::vector<const clang::VarDecl *> results, scratch;
  /// Loops whose bounds are evaluated above the nest, which runs only if none of them is empty.
  std::vector<const clang::ForStmt *> boxedLoops;
  /// Whether the nest is proved to leave that lvalue alone.
  std::function<bool(const clang::Expr *)> isUnchanged;
  /// Whether an array of the function must be the very same object in the kernel.
  std::function<bool(const clang::VarDecl *)> isShared;
  llvm::StringSet<> otherNames; // that generated code may add to it
};

std::variant<Outline, Obstacle> outlineOf(const Program &program, const Effects &effects,
                                          const OutlineRequest &request);

/// The token before which code may be put, to stand above the function.
TokenIndex startOf(const Program &program, const clang::FunctionDecl *function);
/// Whether the function defines or undefines a macro that those tokens name.
bool changesMacros(const Program &program, const clang::FunctionDecl *function, TokenRange tokens);

/// Adds the identifiers in a piece of C, other than the names of members.
void addIdentifiers(llvm::StringRef text, llvm::StringSet<> &names);

/// What the name means just above the statement, or null if that is no variable or enumerator.
const clang::ValueDecl *lookUp(const Program &program, const clang::Stmt *at, llvm::StringRef name);

/// The type that a kernel is given: an array that it does not copy comes as a pointer.
clang::QualType capturedType(const Program &program, const Capture &capture);

/// Whether the node lies in the header of one of the loops.
bool isInHeader(const Program &program, const clang::Stmt *node,
                llvm::ArrayRef<const clang::ForStmt *> loops);

} // namespace penumbra
