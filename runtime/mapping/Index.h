// The vocabulary of all index arithmetic: 64-bit indices, intervals, and checked sizes.
#pragma once

#include "xmprt/descriptors.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>
#include <vector>

namespace penumbra::runtime {

using Index = xmprt_index;

constexpr int maxRank = XMPRT_MAX_RANK;

/// One value per dimension, in C order. Entries past the rank are unused.
template <class T>
using PerDimension = std::array<T, maxRank>;

/// A mapping that the language forbids, or a size past 64 bits. The message gives the cause and the
/// numbers; whoever catches it adds the site and the object's name.
class MappingError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// These throw MappingError on overflow.
Index checkedSum(Index a, Index b);
Index checkedProduct(Index a, Index b);

/// These three need a positive divisor, and take any dividend.
constexpr Index floorDiv(Index a, Index b) { return a / b - (a % b < 0 ? 1 : 0); }
constexpr Index ceilDiv(Index a, Index b) { return a / b + (a % b > 0 ? 1 : 0); }
constexpr Index floorMod(Index a, Index b) { return a % b + (a % b < 0 ? b : 0); }

/// Rounds a size up, so that what follows it starts on a cache line.
constexpr Index inCacheLines(Index bytes) { return ceilDiv(bytes, 64) * 64; }

/// The indices [begin, end).
struct Interval {
  Index begin = 0, end = 0;

  bool empty() const { return end <= begin; }
  Index size() const { return empty() ? 0 : end - begin; }
  bool contains(Index index) const { return begin <= index && index < end; }
  Interval shifted(Index by) const { return {begin + by, end + by}; }
  Interval clippedTo(Interval other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  bool operator==(const Interval &other) const { return begin == other.begin && end == other.end; }
};

/// The indices `first + k * step` for k in [0, count). The step is not zero.
struct Triplet {
  Index first = 0, count = 0, step = 1;

  Index operator[](Index k) const { return first + k * step; }
  Index last() const { return (*this)[count - 1]; }
  /// The smallest interval that holds every index.
  Interval hull() const {
    return count <= 0 ? Interval{} : Interval{std::min(first, last()), std::max(first, last()) + 1};
  }
  /// The k whose index lies in `interval`.
  Interval ordinalsIn(Interval interval) const;
  bool operator==(const Triplet &other) const {
    return first == other.first && count == other.count && step == other.step;
  }
};

/// "[4][3]"
std::string describeExtents(const std::vector<Index> &extents);

/// Mixes `value` into a running hash.
constexpr std::size_t hashCombine(std::size_t seed, std::size_t value) {
  return (seed ^ value) * 0x9e3779b97f4a7c15U + (seed >> 29U);
}

} // namespace penumbra::runtime
