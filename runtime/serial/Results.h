// The scalars that a nest stores to: their values on each rank before its part, and after all
// parts.
#pragma once

#include "runtime/base/Failure.h"
#include "runtime/collectives/Payload.h"
#include "runtime/serial/Division.h"
#include "xmprt/serial.h"

namespace penumbra::runtime::serial {

/// It keeps its buffers from call to call.
class Results {
public:
  /// Starts a call. Local.
  void begin(xmprt_result *given, int count);

  /// Whether any has a value after the nest that the ranks must work out.
  bool any() const;
  bool hasExactSums() const { return !sums.empty(); }
  bool keepOrder() const;
  bool needAllBefore() const;

  /// On a rank whose part does not come first: starts sums at zero.
  void startLaterPart();
  /// Moves the running variables on to that iteration of the outermost loop.
  void moveTo(Index ordinal, const std::vector<std::optional<Index>> &steps);

  /// The kernel itself has moved them on to there.
  void noteRunTo(Index next) { ordinal = next; }

  /// After all ranks have run all of it. Local.
  void finishWhole();
  /// Collective. `hasRun` says whether this rank had a part.
  void combine(const Site *site, const Division &division, bool hasRun);
  /// For serial sums: takes the values that a rank has after its part. Collective.
  void takeSerialSumsOf(const Site *site, int rank);
  /// After threads, which combine in any order, have run all of it on every rank. Collective.
  void takeAllOfFirstRank(const Site *site);

private:
  struct Copy {
    alignas(16) std::array<std::byte, 32> value;
    int flags;
    int hasRun;
  };
  void fold(int k, const Copy *copies);
  void roundSums(const std::byte *totals);

  xmprt_result *results = nullptr;
  int count = 0;
  Index ordinal = 0;
  std::vector<xmprt_exact_sum> sums;
  std::vector<std::byte> message;
};

} // namespace penumbra::runtime::serial
