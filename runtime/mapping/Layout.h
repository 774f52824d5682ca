// What a global array owns and stores on every node of its node array.
//
// A Layout knows no element type, no address and no MPI rank. Nodes are numbered in the row-major
// order of the node array, and every query takes `outside` as a node that holds nothing.
//
// Equal layouts share one immutable record, so comparing two is comparing two pointers.
#pragma once

#include "runtime/mapping/Distribution.h"
#include "runtime/mapping/Region.h"

#include <memory>
#include <vector>

namespace penumbra::runtime {

/// In place of a dimension's number, where there is none.
constexpr int noAxis = -1;

/// The shape of a node array.
struct NodeGrid {
  int rank = 0;
  PerDimension<int> sizes{};

  int size() const;
  PerDimension<int> coordinatesOf(int node) const;
  int nodeAt(const PerDimension<int> &coordinates) const;
  /// The nodes at every combination of the listed coordinates, in row-major order.
  std::vector<int> nodesAt(const PerDimension<std::vector<int>> &coordinates) const;
  /// By how much the node number grows with one step along `axis`.
  int stride(int axis) const;
};

struct Shadow {
  Index below = 0, above = 0;
  bool full = false; ///< then the two widths are 0

  bool any() const { return full || below > 0 || above > 0; }
  bool operator==(const Shadow &other) const {
    return below == other.below && above == other.above && full == other.full;
  }
};

/// One dimension of an array as `align` and `shadow` give it.
struct Alignment {
  Index extent = 0;
  int templateAxis = noAxis; ///< noAxis if collapsed
  Index offset = 0;
  Shadow shadow;
};

/// One dimension of an array, mapped. Its indices are the array's, [0, extent).
struct Dimension {
  Index extent = 0;
  Index offset = 0;          ///< index i lives with template index i + offset
  Distribution distribution; ///< of the template dimension; whole if collapsed
  int nodeAxis = noAxis;     ///< noAxis if not distributed: the coordinate is then always 0
  Shadow shadow;

  int owner(Index index) const { return distribution.owner(index + offset); }
  Stripes owned(int coordinate) const;
  /// Owned and shadow indices. Index i is stored at position `stored(c).countBelow(i)`.
  Stripes stored(int coordinate) const;
  /// A block with layers around it. It is the template's block that counts: of staggered arrays, a
  /// node may own the last vertex and no cell, and it still reads the cell before that vertex.
  Interval widened(int coordinate, Index below, Index above) const;
  std::vector<int> owners(Triplet indices) const;
  /// For Layout::companion: a dimension that is mapped like this one, without a shadow.
  Alignment alignment() const { return {extent, nodeAxis, offset, {}}; }

  bool operator==(const Dimension &other) const;
};

/// A node dimension along which the array is replicated. The nodes there that own any part of the
/// template dimension hold a copy. The others have a spare one, since `loop on t[i][*]` runs on
/// them too: it is stored and updated like the rest, but never read on behalf of another node.
struct Replication {
  int nodeAxis = noAxis;
  Distribution distribution;

  bool holdsCopy(int coordinate) const { return !distribution.owned(coordinate).empty(); }
  std::vector<int> holders() const;
  bool operator==(const Replication &other) const {
    return nodeAxis == other.nodeAxis && distribution == other.distribution;
  }
};

/// One node's dense, row-major share of an array.
struct LocalSection {
  int rank = 0;
  PerDimension<int> coordinates{}; ///< the node's, along each dimension of the array
  PerDimension<Stripes> owned, stored;
  PerDimension<Index> strides{};
  Index size = 0; ///< stored elements, shadow included

  Index ownedCount() const;
  /// Where the element with these global indices is stored.
  Index offsetOf(const PerDimension<Index> &indices) const;
};

class Layout {
public:
  /// Of a scalar on a single node.
  Layout();
  /// The distributions other than whole pair with the grid's dimensions in order. Throws
  /// MappingError if an element falls outside the template, a shadow is negative or lies on a
  /// cyclic dimension, or the size of the array or of a local section overflows.
  Layout(const NodeGrid &grid, const std::vector<Distribution> &templateAxes,
         const std::vector<Alignment> &alignments);
  /// Of a plain C array, of which each of `nodeCount` nodes has its own copy.
  static Layout replicated(const std::vector<Index> &extents, int nodeCount);
  /// Of another array on the same template. Here `templateAxis` names a dimension of the grid.
  Layout companion(const std::vector<Alignment> &alignments) const;
  Layout withoutShadow() const;

  const NodeGrid &grid() const { return record_->grid; }
  int rank() const { return static_cast<int>(record_->dimensions.size()); }
  const std::vector<Dimension> &dimensions() const { return record_->dimensions; }
  const Dimension &dimension(int d) const { return record_->dimensions[d]; }
  const std::vector<Replication> &replications() const { return record_->replications; }
  std::vector<Index> extents() const;
  Index globalSize() const;
  bool hasShadow() const;

  /// Whether `node` is in the node array and its copy is not a spare one.
  bool holdsCopy(int node) const;
  LocalSection sectionOf(int node) const;
  /// Fills `origin` and `dimensions`, which generated code reads.
  void describe(int node, xmprt_array &descriptor) const;

  /// The lowest-numbered node that owns the element.
  int firstOwner(const PerDimension<Index> &indices) const;
  /// Every node that owns any element, replicas included but not spare ones, ascending.
  std::vector<int> owners() const;
  /// Likewise for a section, given by one triplet per dimension.
  std::vector<int> owners(const std::vector<Triplet> &section) const;

  bool operator==(const Layout &other) const { return record_ == other.record_; }
  bool operator!=(const Layout &other) const { return record_ != other.record_; }
  /// The same on every node.
  std::size_t hash() const { return record_->hash; }

private:
  struct Record {
    NodeGrid grid;
    std::vector<Dimension> dimensions;
    std::vector<Replication> replications;
    std::size_t hash = 0;
  };

  static std::shared_ptr<const Record> intern(Record record);

  std::shared_ptr<const Record> record_;
};

} // namespace penumbra::runtime
