// What a piece of C may change, and which memory an lvalue names. Every answer errs on the side
// that forbids an optimisation.
#pragma once

#include "translator/check/Program.h"

namespace penumbra {

/// The array or scalar that an lvalue lies in, or the pointer through which it is reached.
struct MemoryObject {
  const clang::DeclaratorDecl *declaration = nullptr; // null if unknown
  bool isPointee = false;
};

class Effects {
public:
  explicit Effects(const Program &program);

  /// An automatic variable that only its name can reach.
  bool isPrivate(const clang::VarDecl *variable) const;
  /// Private, and never stored to after its initialisation.
  bool isImmutable(const clang::VarDecl *variable) const;

  /// The callee with its body, if this file has that.
  const clang::FunctionDecl *definitionOf(const clang::CallExpr *call) const;
  bool isPure(const clang::CallExpr *call) const;
  /// Whether `root` calls anything but pure functions and the C library's mathematics.
  bool hasOpaqueCall(const clang::Stmt *root) const;
  /// Whether `variable` exists before `root` and has one value throughout it.
  bool isInvariant(const clang::VarDecl *variable, const clang::Stmt *root) const;
  /// The same for an expression of variables, which is then also safe to evaluate again.
  bool isInvariant(const clang::Expr *expression, const clang::Stmt *root) const;

  /// Whether `root`, or a function of this file that it calls, may store to `variable`. Unlike the
  /// other answers, this trusts other files, and functions that were lent its address earlier.
  bool isSeenToChange(const clang::VarDecl *variable, const clang::Stmt *root) const;

  /// The assignments, increments and directives that store to it by name.
  llvm::ArrayRef<const clang::Stmt *> storesTo(const clang::VarDecl *variable) const;

  /// Whether the variable is read anywhere but in the `for` statements that it controls.
  bool isReadOutsideItsLoops(const clang::VarDecl *variable) const;

  /// As shapeOf, remembered. Null if the loop is not counted.
  const LoopShape *countedShape(const clang::ForStmt *loop) const;

  MemoryObject objectOf(const clang::Expr *lvalue) const;
  bool areDisjoint(MemoryObject a, MemoryObject b) const;

  /// The lvalues below `root` whose values are loaded.
  std::vector<const clang::Expr *> loads(const clang::Stmt *root) const;

private:
  const Program &program;
  llvm::DenseSet<const clang::VarDecl *> addressTaken, readOutsideLoops;
  llvm::DenseSet<const clang::VarDecl *> addressKept; // other than as an argument
  llvm::DenseMap<const clang::VarDecl *, std::vector<const clang::Stmt *>> stored;
  mutable std::map<const clang::ForStmt *, std::optional<LoopShape>> shapes;
};

} // namespace penumbra
