// `break`, `return` and `goto` out of a divided loop. Each ends the loop of one node only:
//
//   for (i = 0; i < n; i++) {   // divided
//     if (u[i] < 0) break;      // the exit
//     sum += u[i];              // the work, which the nodes after this one still do
//   }
//
// An exit that is never taken, that all nodes take alike, or that only ends a search does no harm.
// Only the run can tell, so there the nodes compare where they stopped.
#pragma once

#include "translator/check/Program.h"

namespace penumbra {

/// Whether the level gives different iterations to different nodes.
bool isSplit(const Nest &nest, const Level &level);

struct LoopExit {
  const clang::Stmt *jump = nullptr;
  const Level *level = nullptr;          // the outermost split one that it leaves
  std::vector<const clang::Expr *> work; // stores and calls that the serial loop then leaves out
  bool leavesNest = false;
  bool skipsDirective = false; // in which the nodes that stay would wait
  bool isTestable = false;     // all nodes can meet to compare
};

/// None, unless one of them leaves out work or a directive.
std::vector<LoopExit> exitsOf(const Program &program, const Nest &nest);

/// The conditions of the `if` statements around `node`, inside `root`; innermost first.
std::vector<const clang::Expr *> guardsOf(const Program &program, const clang::Stmt *node,
                                          const clang::Stmt *root);

/// Whether all executing nodes take part: `reflect`, `reduction`, `bcast`, `barrier`, a `gmove`
/// without `in` or `out`, or a loop with a reduction.
bool isCollective(const Construct &construct);

} // namespace penumbra
