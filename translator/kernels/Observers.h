// Where the queue of kernels is open, and what could tell that they have not run yet.
//
// The queue is open in each function and each time loop that reaches a kernel. All other code in
// there is proved to touch no array, tells the runtime which bytes it touches, or runs with the
// queue emptied and closed. xmprt/kernels.h has the C for each.
#pragma once

#include "translator/analysis/FileAnalysis.h"
#include "translator/kernels/Kernel.h"

namespace penumbra {

struct Decisions;

/// One change to the code around kernels.
struct QueueMark {
  enum class Kind {
    Open,            // a loop, or the body of a function
    PauseStatement,  // the queue is closed while it runs
    PauseCall,       //
    PauseUnlessKept, // a call of another file, which may keep the queue open
    Load,            // an lvalue
    Store,           //
    GuardVariable,   // the end of `variable`'s life, from its declaration or its function's body
    GuardArrays,     // the same for the global arrays that a directive completes
  };

  Kind kind = Kind::Open;
  const clang::Stmt *node = nullptr;
  const clang::VarDecl *variable = nullptr;
};

/// Fills in the marks, and the functions that other files may call with the queue open.
void findObservers(const FileAnalysis &analysis, Decisions &decisions);

/// The automatic variables that a pointer may lead to.
llvm::DenseSet<const clang::VarDecl *> escapingVariables(const Program &program);

/// The statement with the pragmas of C's that stand above it.
TokenRange withPragmas(const Program &program, const clang::Stmt *statement);

} // namespace penumbra
