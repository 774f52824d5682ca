// Follows a value that differs between the nodes to the places that need them to agree on it.
//
//   sum += u[i];        // in a divided loop: each node has its own sum
//   mean = sum / n;     // followed through variables, arguments and results
//   u[i] -= mean;       // a sink
//
// It walks Clang's control-flow graph until the variable is overwritten. It does not see through
// pointers: a value whose address is taken, or that meets a directive, counts as shared out.
#pragma once

#include "translator/analysis/Effects.h"
#include "translator/check/Updates.h"

namespace penumbra {

struct Sink {
  enum class Kind {
    Element,   // stored to a global array
    Reduction, // stored to a reduction variable of the nest around it
    Condition, // decides about such a store
    Control,   // decides which directives or iterations are reached
    Output,    // printed or written
    Verdict,   // compared with what it should be, and the outcome printed
  };
  Kind kind = Kind::Element;
  const clang::Expr *read = nullptr;
  const clang::Stmt *user = nullptr; // the store, the call or the statement
};

struct Trail {
  std::vector<Sink> sinks;
  bool mayBeShared = false;
  const Construct *sharedBy = nullptr; // a directive that names the variable itself
};

class ValueFlow {
public:
  ValueFlow(const Program &program, const Effects &effects);
  ValueFlow(const ValueFlow &) = delete;
  ValueFlow &operator=(const ValueFlow &) = delete;
  ~ValueFlow();

  using Filter = llvm::function_ref<bool(const clang::Expr *lvalue)>;
  /// The value that `place` has after `start`. Of its reads, only those that pass `counts` matter.
  /// If `within` is given, control is not followed out of it.
  Trail follow(Place place, const clang::Stmt *start, Filter counts,
               const clang::Stmt *within = nullptr) const;

  /// Whether the program computes this from the node's number or its part of an array, and so
  /// knows that it differs.
  bool dependsOnNode(const clang::Stmt *root) const;
  bool dependsOnNode(const clang::VarDecl *variable) const { return perNode.contains(variable); }

private:
  class Walk;
  struct Graphs;

  const Program &program;
  const Effects &effects;
  std::unique_ptr<Graphs> graphs;
  std::multimap<const clang::FunctionDecl *, const clang::CallExpr *> callers;
  llvm::DenseSet<const clang::VarDecl *> perNode;
};

bool isOutput(const clang::CallExpr *call);
/// The variables that a call of `scanf`, `fread` or their kin fills.
std::vector<Place> inputsOf(const clang::CallExpr *call);

} // namespace penumbra
