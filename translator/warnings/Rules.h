// The rules, and what they share.
#pragma once

#include "translator/check/LoopExits.h"
#include "translator/warnings/ValueFlow.h"

namespace penumbra {

/// One file under review.
struct Review {
  const Program &program;
  const Effects &effects;
  Diagnostics &diagnostics;
  ValueFlow flow;
  std::set<std::pair<const Construct *, const void *>> reported = {};

  /// True once for each construct and subject, such as a variable: one mistake gets one message.
  bool isFirst(const Construct *construct, const void *subject) {
    return reported.emplace(construct, subject).second;
  }
  /// Whether the variable outlives `statement`, rather than being declared in it.
  bool isDeclaredOutside(const clang::VarDecl *variable, const clang::Stmt *statement) const;
  /// The innermost loop around `node` whose iterations the nodes share out, or null.
  const Level *splitLevelAround(const clang::Stmt *node) const;
  /// The innermost `task` around `node`, or null.
  const Construct *taskAround(const clang::Stmt *node) const;
  /// Whether the `task` around `node` is on element 0, as in `task on p[0]`.
  bool isOnFirstNode(const clang::Stmt *node) const;
  /// Whether an `if` around `node` tests the node's number, as in `if (rank == 0)`.
  bool isUnderNodeTest(const clang::Stmt *node) const;
};

/// Whether the directives that give the template its shape name the variable.
bool sizesTemplate(const Program &program, const IndexSpace &space, llvm::StringRef variable);

/// As a reduction clause spells it.
const char *spell(frontend::Operator kind);

/// Adds a line above that of `token`.
inline Mistake::Fix lineAbove(TokenIndex token, const std::string &line) {
  return {{token, token}, line + "\n"};
}

void warnAboutCarriedValues(Review &review);
void warnAboutCollectivesInTasks(Review &review);
void warnAboutGlobalSizes(Review &review);
void warnAboutHalos(Review &review);
void warnAboutInPlaceSweeps(Review &review);
void warnAboutLoopExits(Review &review);
void warnAboutMissingBroadcasts(Review &review);
void warnAboutPartialResults(Review &review);
void warnAboutRandomNumbers(Review &review);
void warnAboutReductionKinds(Review &review);
void warnAboutRepeatedReductions(Review &review);

} // namespace penumbra
