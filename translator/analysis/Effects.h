// What a piece of C may change. Every answer errs on the side that forbids an optimisation.
#pragma once

#include "translator/check/Program.h"

namespace penumbra {

class Calls;
class Pointers;
struct Footprint;

/// The variable that `lvalue` is, or is a member or element of. Null if a pointer leads to it.
const clang::VarDecl *rootVariable(const clang::Expr *lvalue);
/// That pointer: the `p` of `p[i].m`, `*p` or `p->m[i]`. Null if there is none.
const clang::Expr *rootPointer(const clang::Expr *lvalue);

class Effects {
public:
  explicit Effects(const Program &program);
  ~Effects();

  // Each of these is computed once, when it is first asked for.
  const Calls &calls() const;
  const Pointers &pointers() const;
  friend const Footprint &footprintOf(const Program &, const Effects &, const Construct &);

  bool isAddressTaken(const clang::VarDecl *variable) const {
    return addressTaken.contains(variable);
  }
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

  /// The assignments, increments and directives that store to it by name.
  llvm::ArrayRef<const clang::Stmt *> storesTo(const clang::VarDecl *variable) const;

  /// Whether the variable is read anywhere but in the `for` statements that it controls.
  bool isReadOutsideItsLoops(const clang::VarDecl *variable) const;

  /// As shapeOf, remembered. Null if the loop is not counted.
  const LoopShape *countedShape(const clang::ForStmt *loop) const;

  /// The lvalues below `root` whose values are loaded.
  std::vector<const clang::Expr *> loads(const clang::Stmt *root) const;

private:
  const Program &program;
  llvm::DenseSet<const clang::VarDecl *> addressTaken, readOutsideLoops;
  llvm::DenseMap<const clang::VarDecl *, std::vector<const clang::Stmt *>> stored;
  mutable std::map<const clang::ForStmt *, std::optional<LoopShape>> shapes;
  mutable std::unique_ptr<Calls> knownCalls;
  mutable std::unique_ptr<Pointers> knownPointers;
  mutable std::map<const Construct *, std::unique_ptr<Footprint>> footprints;
};

} // namespace penumbra
