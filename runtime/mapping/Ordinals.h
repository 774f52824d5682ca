// Which members of a triplet lie in a node's stripes. The answer is a set of ordinals k, periodic
// like the stripes themselves, so it is described by its runs within one period.
#pragma once

#include "runtime/mapping/Stripes.h"

#include <vector>

namespace penumbra::runtime {

/// The k for which `stripes` contains `indices[k]`.
///
/// An index's position in the stripes changes by equal steps along a run, and by equal steps from
/// one period to the next. That is what lets both become loops of a Region.
class Ordinals {
public:
  Ordinals(Triplet indices, const Stripes &stripes);

  /// No member lies outside it, but it need not begin or end with one.
  Interval range() const { return range_; }
  /// Within the range, k is a member exactly if k + period() is. At 1, the whole range is one run.
  Index period() const { return period_; }

  /// The first run within `window`, clipped to it; empty if there is none.
  Interval firstRunIn(Interval window) const;
  /// All of them, which takes time for each.
  std::vector<Interval> runsIn(Interval window) const;
  /// How many members are less than k.
  Index countBelow(Index k) const;
  Index size() const { return countBelow(range_.end); }
  /// Whether the member k continues a run, were the range unbounded.
  bool continuesRun(Index k) const;

private:
  Index phaseOf(Index k) const {
    return floorMod(indices_[k] - stripes_.anchor(), stripes_.period());
  }

  Triplet indices_;
  Stripes stripes_;
  Interval range_;
  Index drift_ = 0; // the step modulo the stripes' period, taken the shorter way round
  Index period_ = 1;
};

} // namespace penumbra::runtime
