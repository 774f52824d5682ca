#include "runtime/mapping/Ordinals.h"

#include <numeric>

namespace penumbra::runtime {

Ordinals::Ordinals(Triplet indices, const Stripes &stripes)
    : indices_(indices), stripes_(stripes), range_(indices.ordinalsIn(stripes.hull())) {
  if (range_.empty() || stripes.isInterval())
    return;
  drift_ = floorMod(indices.step, stripes.period());
  if (drift_ > stripes.period() / 2)
    drift_ -= stripes.period();
  period_ = stripes.period() / std::gcd(drift_, stripes.period());
  if (drift_ == 0 && phaseOf(range_.begin) >= stripes.width())
    range_ = {};
}

Interval Ordinals::firstRunIn(Interval window) const {
  window = window.clippedTo(range_);
  if (window.empty() || period_ == 1)
    return window;

  const Index width = stripes_.width();
  const Index speed = std::abs(drift_);
  const Index searchEnd = window.begin + std::min(period_, window.size());
  for (Index k = window.begin; k < searchEnd;) {
    // Mirrored for a negative drift, so that the phase always grows.
    const Index phase =
        drift_ > 0 ? phaseOf(k) : floorMod(width - 1 - phaseOf(k), stripes_.period());
    if (phase < width)
      return {k, k + std::min(ceilDiv(width - phase, speed), window.end - k)};
    k += std::min(ceilDiv(stripes_.period() - phase, speed), searchEnd - k);
  }
  return {};
}

std::vector<Interval> Ordinals::runsIn(Interval window) const {
  std::vector<Interval> runs;
  for (Interval run = firstRunIn(window); !run.empty(); run = firstRunIn({run.end, window.end}))
    runs.push_back(run);
  return runs;
}

Index Ordinals::countBelow(Index k) const {
  const auto countInFirst = [this](Index length) {
    Index count = 0;
    for (const Interval run : runsIn({range_.begin, range_.begin + length}))
      count += run.size();
    return count;
  };
  const Index length = range_.clippedTo({0, k}).size();
  return length / period_ * countInFirst(period_) + countInFirst(length % period_);
}

bool Ordinals::continuesRun(Index k) const {
  return Interval{0, stripes_.width()}.contains(phaseOf(k) - drift_);
}

} // namespace penumbra::runtime
