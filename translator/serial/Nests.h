// Finds the nests of a serial file that may be divided. Whether they are is the run's decision,
// since only that knows what their pointers lead to.
#pragma once

#include "translator/Translate.h"
#include "translator/optimize/Decisions.h"
#include "translator/serial/InnerLoops.h"
#include "translator/serial/Scalars.h"
#include "translator/serial/Slice.h"

namespace penumbra {

/// A loop nest; or one assignment, such as a point source, which the element's owner can make
/// alone.
struct SerialNest {
  const clang::Stmt *statement = nullptr;
  Outline outline;
  std::vector<LoopShape> loops; // those that the box gives a range, outermost first
  std::vector<bool> isCounterLive;
  std::deque<Scalar> scalars; // without the variables of those loops
  Slice slice;
  std::vector<const clang::ForStmt *> independentLoops;
  EdgeCases edgeCases; // of the last of `loops`
  bool isThreaded = false;
  /// Its body has nests of its own, here or in callees. It may be a time loop, which only the run
  /// can tell from a loop over rows that has a scratch row. If it is not divided, they get their
  /// turn.
  bool hasInnerNests = false;
};

struct SerialNests {
  std::deque<SerialNest> nests; // an outer one comes before those in it
  std::set<Remark> remarks;
};

SerialNests findNests(const Program &program, const Effects &effects, Sums sums, Slices &slices);

/// Whether an OpenMP or OpenACC directive that is in force governs the statement.
bool isUnderDirective(const Program &program, const clang::Stmt *statement);

} // namespace penumbra
