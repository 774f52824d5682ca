// What stands behind an xmp_range_t. Local.
#pragma once

#include "runtime/io/IoError.h"
#include "runtime/plan/ArraySection.h"

struct xmp_range {
  std::vector<std::optional<penumbra::runtime::Triplet>> dimensions;
};

namespace penumbra::runtime {

/// The part of a whole array that `range` selects. Throws IoError if it does not fit.
inline ArraySection selected(ArraySection array, const char *name, const xmp_range &range) {
  if (static_cast<int>(range.dimensions.size()) != array.layout.rank())
    throw IoError(fmt::format("the range has {} dimensions, but '{}' has {}",
                              range.dimensions.size(), name, array.layout.rank()));
  for (int d = 0; d < array.layout.rank(); ++d) {
    const std::optional<Triplet> &triplet = range.dimensions[d];
    if (!triplet)
      throw IoError(fmt::format("dimension {} of the range was not set", d + 1));
    const Index extent = array.layout.dimension(d).extent;
    const Interval hull = triplet->hull();
    if (triplet->count < 0 || triplet->step == 0 || hull.begin < 0 || hull.end > extent)
      throw IoError(
          fmt::format("{}:{}:{} is not a section of dimension {} of '{}', whose extent is {}",
                      triplet->first, triplet->count, triplet->step, d + 1, name, extent));
    array.triplets[d] = *triplet;
  }
  return array;
}

} // namespace penumbra::runtime
