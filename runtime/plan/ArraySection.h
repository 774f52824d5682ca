// One side of a move: a section of an array, and the ranks that have copies of its elements. Pure.
#pragma once

#include "runtime/base/NodeSet.h"
#include "runtime/mapping/Layout.h"

namespace penumbra::runtime {

struct ArraySection {
  Layout layout;
  /// Node n of the grid is rank `slice[n]`. There are several slices for a node array declared with
  /// a `*` subscript; they are disjoint, and each has a replica.
  std::vector<NodeSet> slices;

  /// Within bounds. A scalar subscript has a count of 1.
  PerDimension<Triplet> triplets{};
  /// The shape: which dimensions have triplets, in the order in which they pair with the other
  /// side's.
  PerDimension<int> shape{};
  int shapeRank = 0;

  static ArraySection whole(const Layout &layout, std::vector<NodeSet> slices);

  Index length(int axis) const { return triplets[shape[axis]].count; }
  std::vector<Index> lengths() const;
  Index size() const;
  /// The number of `rank` in the grid, or `outside`.
  int nodeOf(int rank) const;

  struct Holder {
    int rank, node;
  };
  /// Every copy, spare ones included, of the elements that one node of the grid owns.
  std::vector<Holder> copiesOf(int node) const;
  /// The rank from which `receiver` takes those elements: from its own replica if it has one, else
  /// from one that is executing, else from any. Sender and receiver work this out alike.
  int supplier(int node, int receiver, const NodeSet &executing) const;

  /// A rank that owns a selected element and is not in `set`, or NodeSet::absent.
  int ownerOutside(const NodeSet &set) const;
  /// Likewise, but for an element of which no replica at all is in `set`.
  int soleOwnerOutside(const NodeSet &set) const;

  bool operator==(const ArraySection &other) const;
  std::size_t hash() const;
};

} // namespace penumbra::runtime
