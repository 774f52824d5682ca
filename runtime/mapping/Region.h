// Strided parts of an array's storage, as plain values. The planner makes them, and the copy engine
// and MPI datatypes consume them. All numbers count elements from the start of the storage.
#pragma once

#include "runtime/mapping/Index.h"

#include <vector>

namespace penumbra::runtime {

struct Loop {
  Index count = 1;
  Index stride = 1; ///< may be negative, and in a source zero

  bool operator==(const Loop &other) const {
    return count == other.count && stride == other.stride;
  }
};

/// The elements that a loop nest visits, in its order. With no loops, one element.
struct Region {
  Index offset = 0;
  std::vector<Loop> loops; ///< outermost first

  Index size() const;
  /// The k-th element visited.
  Index operator[](Index k) const;
  /// How many elements are less than `limit`. They must be visited in ascending order.
  Index countBelow(Index limit) const;
  /// Whether the elements are offset, offset + 1, ..., in that order.
  bool isContiguous() const;
  /// The smallest interval of the storage that holds every element.
  Interval hull() const;
  /// The same elements in the same order, in as few loops as possible.
  Region merged() const;
  /// A region with the same counts that is contiguous from `start`.
  Region packedAt(Index start) const;

  bool operator==(const Region &other) const {
    return offset == other.offset && loops == other.loops;
  }
};

/// Two regions whose loops have equal counts: the k-th element of one goes to the k-th of the
/// other.
struct Piece {
  Region source, target;

  /// The same pairs in the same order, in as few loops as possible.
  Piece merged() const;

  bool operator==(const Piece &other) const {
    return source == other.source && target == other.target;
  }
};

/// A message is its pieces' elements, one piece after the other.
using Pieces = std::vector<Piece>;

Index elementCount(const Pieces &pieces);
std::vector<Region> sourcesOf(const Pieces &pieces);
std::vector<Region> targetsOf(const Pieces &pieces);

/// The same pieces, with one end replaced by its place in their message.
Pieces withPacked(Region Piece::*end, Pieces pieces);

/// The two halves of a copy through a dense buffer. In a fill all pieces have the same one source
/// element, and the buffer holds just that.
Pieces intoBuffer(Pieces pieces, bool fills);
Pieces outOfBuffer(Pieces pieces, bool fills);

/// Whether the regions, one after the other, are a single contiguous run.
bool isContiguous(const std::vector<Region> &regions);

} // namespace penumbra::runtime
