// Chooses how deep an exchange reaches. With a depth of 4, a rank is sent four rows at
// once and then recomputes three, two and one row beyond its part, so that only every fourth step
// waits.
#pragma once

#include "runtime/mapping/Index.h"
#include "runtime/tune/Tuning.h"

namespace penumbra::runtime {

class HaloDepth {
public:
  /// Reads XMP_HALO_DEPTH.
  HaloDepth();

  /// For a call that may have a rim. Collective.
  int forCall(const Site *site);
  /// Such a call has needed messages, whose latency may outweigh its work. Collective.
  void noteLatency(const Site *site, Index bytes);
  bool isForced() const { return forced.has_value(); }

private:
  std::optional<int> forced;
  std::unique_ptr<Tuning> tuning;
  int candidate = 0, callsLeft = 0;
};

} // namespace penumbra::runtime
