// What one call of a nest touches, in addresses that are equal on all ranks, and which of its loops
// may be divided. Pure.
#pragma once

#include "runtime/serial/Access.h"

namespace penumbra::runtime::serial {

struct Footprint {
  enum class Parallelism {
    None,
    Full,     ///< ranks may run their parts at once, each on the values from before the nest
    Pipeline, ///< each needs values from the one before, block by block of the next loop
    InTurn    ///< each needs all of the part before
  };

  Footprint(std::vector<Access> accesses, int loopCount,
            const std::array<Index, mostBoxedLoops> &counts);

  /// Whether each iteration of the loop overwrites those bytes before it reads them, as it does a
  /// scratch row. Every rank then uses its own copy, and that of the last iteration remains.
  bool isScratch(const Access &access, int loop) const;

  OrdinalBox box() const;
  /// Whether ranks could work on some loop at the same time.
  bool hasParallelLoop() const;

  std::vector<Access> accesses;
  int loopCount;
  std::array<Index, mostBoxedLoops> counts; ///< 1 for a loop that it does not have
  std::array<Parallelism, mostBoxedLoops> parallelism{};
  std::array<Runs, mostBoxedLoops> scratch;
  double work = 0;
};

} // namespace penumbra::runtime::serial
