#include "runtime/mapping/Index.h"

#include <fmt/core.h>

namespace penumbra::runtime {

Index checkedSum(Index a, Index b) {
  Index sum = 0;
  if (__builtin_add_overflow(a, b, &sum))
    throw MappingError(fmt::format("the size {} + {} overflows 64 bits", a, b));
  return sum;
}

Index checkedProduct(Index a, Index b) {
  Index product = 0;
  if (__builtin_mul_overflow(a, b, &product))
    throw MappingError(fmt::format("the size {} * {} overflows 64 bits", a, b));
  return product;
}

Interval Triplet::ordinalsIn(Interval interval) const {
  const Interval within = interval.clippedTo(hull());
  if (within.empty())
    return {};
  if (step > 0)
    return {ceilDiv(within.begin - first, step), ceilDiv(within.end - first, step)};
  return {floorDiv(first - within.end, -step) + 1, floorDiv(first - within.begin, -step) + 1};
}

std::string describeExtents(const std::vector<Index> &extents) {
  std::string text;
  for (const Index extent : extents)
    text += fmt::format("[{}]", extent);
  return text;
}

} // namespace penumbra::runtime
