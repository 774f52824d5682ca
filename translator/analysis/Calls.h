// Who calls whom, as far as this file tells.
#pragma once

#include "translator/analysis/Effects.h"

#include "llvm/ADT/SetVector.h"

namespace penumbra {

bool neverReturns(const clang::CallExpr *call);

/// Whether the callee is declared by the user, and defined elsewhere.
bool isOfOtherFile(const Program &program, const clang::CallExpr *call);

class Calls {
public:
  enum class Kind {
    Pure,
    Defined, // in this file
    Library, // the C library or XMP's: it touches only what it is given, and keeps none of it
    Foreign, // any other library: it may keep what it is given, and call that back
    Unknown, // it may also touch whatever other files can name, and call back
  };
  using Functions = llvm::SetVector<const clang::FunctionDecl *>;

  Calls(const Program &program, const Effects &effects);

  Kind kindOf(const clang::CallExpr *call) const;

  /// Whether the file has `main`, and calls no function of another of the user's files.
  bool isWholeProgram() const { return isWhole; }
  /// Whether code that is not seen here may name the variable.
  bool isVisibleOutside(const clang::VarDecl *variable) const;
  bool hasMain() const { return main != nullptr; }
  /// Whether control moves in ways that no statement shows: `longjmp`, or cleanup functions.
  bool hasHiddenFlow() const { return hiddenFlow; }

  const Functions &defined() const { return functions; }
  const Functions &addressTaken() const { return taken; }
  llvm::ArrayRef<const clang::CallExpr *> callsOf(const clang::FunctionDecl *function) const;
  /// Other than `callsOf`, and than the start of the program.
  bool hasUnknownCallers(const clang::FunctionDecl *function) const;
  /// Those that the call may run first: by name, or through a pointer.
  Functions calleesOf(const clang::CallExpr *call) const;
  /// These two go to any depth.
  Functions mayBeReachedBy(const clang::CallExpr *call) const;
  Functions calledFrom(const clang::Stmt *root) const;

  /// Whether, in some run, `node` may be reached from inside a statement that passes the test.
  bool mayRunWithin(const clang::Stmt *node,
                    llvm::function_ref<bool(const clang::Stmt *)> test) const;
  /// The same for an OpenMP parallel region, other than that of a loop at `node` itself.
  bool mayRunInThreads(const clang::Stmt *node) const;

private:
  const Program &program;
  const Effects &effects;
  Functions functions, taken;
  llvm::DenseMap<const clang::FunctionDecl *, std::vector<const clang::CallExpr *>> callers;
  llvm::DenseMap<const clang::FunctionDecl *, Functions> callees;
  std::vector<TokenRange> parallelRegions;
  const clang::FunctionDecl *main = nullptr;
  bool isWhole = true, hiddenFlow = false;
  bool hasUnreadBody = false; // one that Clang cannot parse may call any function
};

} // namespace penumbra
