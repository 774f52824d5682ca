// How far a touched element lies from the one that the iteration's node is sure to own.
#pragma once

#include "translator/analysis/Footprint.h"

namespace penumbra {

/// The least and the greatest of a set of distances.
struct Reach {
  int64_t low = 0, high = 0;

  bool isZero() const { return low == 0 && high == 0; }
  Reach hull(Reach other) const { return {std::min(low, other.low), std::max(high, other.high)}; }
};

/// The owner index along one dimension of the accessed array, as an index of that array.
struct Anchor {
  Affine index;
  const OwnerIndex *ownerIndex = nullptr;
  unsigned axis = 0;
  /// The stencil is on another template, which is not known to have the same blocks.
  bool isAssumed = false;
};

std::optional<Anchor> anchorOf(const Footprint &footprint, const ArrayAccess &access,
                               unsigned dimension);

/// How far `expand` or `margin` takes iterations beyond the block, or keeps them inside it. Absent
/// if that is not constant.
std::optional<Reach> expansionAt(const Program &program, const Anchor &anchor);

struct Distance {
  Reach reach;
  bool isCertain = true; // both ends of the reach occur, since no choice is involved

  /// Set if the subscript wraps round. `reach` is then that of its image beyond the array's end.
  std::optional<Affine> period;
  std::optional<Affine> image; // if one form gives it in every case
  bool wrapsBelow = false, wrapsAbove = false;
  bool staysNearArray = true; // the image is known to be within `reach` of the array

  /// It is converted to a narrow type, and all this holds only for indices up to here.
  std::optional<int64_t> greatestIndex;

  /// It does not wrap, and is seen to pass an end of the array.
  bool passesBelow = false, passesAbove = false;
};

/// The layers that a reach needs below and above the block, when the iterations are so expanded.
std::pair<int64_t, int64_t> layersFor(Reach reach, Reach expansion);

/// Only a caller that has the run test `period` and `greatestIndex` may ask to recognise wraps.
enum class Wrapping { Ignore, Recognise };

/// Absent if it has no bound, or one that only the size of the array sets.
std::optional<Distance> distanceOf(const Footprint &footprint, const ArrayAccess &access,
                                   unsigned dimension, const Affine &anchor, Wrapping wrapping);

/// C for `form` at the place of the access, or nothing.
std::string spellAt(const Footprint &footprint, const ArrayAccess &access, Affine form);

} // namespace penumbra
