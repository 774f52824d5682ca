#include "runtime/plan/Intersection.h"

#include "runtime/mapping/Ordinals.h"
#include "runtime/mapping/Product.h"

#include <limits>
#include <numeric>

namespace penumbra::runtime {
namespace {

/// Until the last step the regions here hold ordinals, not positions.
using Patterns = std::vector<Region>;

/// The periodic sets that an ordinal must be in, the longest period first.
struct Filters {
  const Ordinals *first = nullptr, *second = nullptr;

  Filters rest() const { return {second, nullptr}; }

  Index commonPeriod() const {
    Index period = first->period();
    if (second && __builtin_mul_overflow(period / std::gcd(period, second->period()),
                                         second->period(), &period))
      return std::numeric_limits<Index>::max();
    return period;
  }
};

void collect(Interval window, Filters filters, Patterns &patterns);

void collectRuns(Interval window, Filters filters, Patterns &patterns) {
  for (const Interval run : filters.first->runsIn(window))
    collect(run, filters.rest(), patterns);
}

/// Takes one period and repeats it as often as its members fit. Returns where the rest begins.
Index collectPeriods(Interval window, Filters filters, Index period, Patterns &patterns) {
  const std::size_t firstNew = patterns.size();
  collectRuns({window.begin, window.begin + period}, filters, patterns);
  if (patterns.size() == firstNew)
    return window.end;

  Index end = window.begin;
  for (std::size_t i = firstNew; i < patterns.size(); ++i)
    end = std::max(end, patterns[i].hull().end);
  const Index repeats = (window.end - end) / period + 1;
  for (std::size_t i = firstNew; i < patterns.size(); ++i)
    patterns[i].loops.insert(patterns[i].loops.begin(), {repeats, period});
  return window.begin + repeats * period;
}

void collect(Interval window, Filters filters, Patterns &patterns) {
  if (!filters.first) {
    patterns.push_back({window.begin, {{window.size(), 1}}});
    return;
  }
  const Interval run = filters.first->firstRunIn(window);
  if (run.empty())
    return;
  window.begin = run.begin;
  // A period that began inside a run would cut that run in two every time round.
  if (filters.first->continuesRun(run.begin)) {
    collect(run, filters.rest(), patterns);
    window.begin = run.end;
  }
  const Index period = filters.commonPeriod();
  if (window.size() > period)
    window.begin = collectPeriods(window, filters, period, patterns);
  collectRuns(window, filters, patterns);
}

Region positionsOf(const Region &pattern, const End &end) {
  const auto position = [&](Index k) { return end.stored.countBelow(end.indices[k]); };
  Region result{position(pattern.offset), {}};
  for (const Loop loop : pattern.loops)
    if (loop.count > 1)
      result.loops.push_back({loop.count, position(pattern.offset + loop.stride) - result.offset});
  return result;
}

void appendScaled(const Region &positions, Index stride, Region &region) {
  region.offset += positions.offset * stride;
  for (const Loop loop : positions.loops)
    region.loops.push_back({loop.count, loop.stride * stride});
}

} // namespace

Pieces intersect(const End &source, const End &target) {
  const Ordinals given(source.indices, source.allowed);
  const Ordinals wanted(target.indices, target.allowed);
  const Interval window = given.range().clippedTo(wanted.range());
  if (window.empty())
    return {};

  const bool givenIsCoarser = given.period() >= wanted.period();
  const auto ifPeriodic = [](const Ordinals &set) { return set.period() > 1 ? &set : nullptr; };
  Patterns patterns;
  collect(
      window,
      {ifPeriodic(givenIsCoarser ? given : wanted), ifPeriodic(givenIsCoarser ? wanted : given)},
      patterns);

  Pieces pieces;
  pieces.reserve(patterns.size());
  for (const Region &pattern : patterns)
    pieces.push_back({positionsOf(pattern, source), positionsOf(pattern, target)});
  return pieces;
}

void appendProduct(int rank, const PerDimension<Factor> &factors, Pieces &result,
                   Index sourceOffset, Index targetOffset) {
  forEachChoice(rank, factors, [&](const PerDimension<std::size_t> &choice) {
    Piece product{{sourceOffset, {}}, {targetOffset, {}}};
    for (int d = 0; d < rank; ++d) {
      const Piece &piece = (*factors[d].pieces)[choice[d]];
      appendScaled(piece.source, factors[d].sourceStride, product.source);
      appendScaled(piece.target, factors[d].targetStride, product.target);
    }
    result.push_back(product.merged());
  });
}

} // namespace penumbra::runtime
