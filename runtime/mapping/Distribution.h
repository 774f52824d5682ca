// How one template dimension is dealt out to one dimension of a node array. A small immutable
// value; node coordinates count from 0. The factories throw MappingError for what `distribute`
// forbids.
#pragma once

#include "runtime/mapping/Stripes.h"

#include <memory>
#include <vector>

namespace penumbra::runtime {

/// The coordinate of a node that is not in the node array.
constexpr int outside = -1;

class Distribution {
public:
  enum class Kind : unsigned char { Whole, Block, Cyclic, GeneralBlock };

  Distribution() = default;
  /// Not distributed: one owner, with coordinate 0.
  static Distribution whole(Interval bounds);
  static Distribution block(Interval bounds, int nodeCount);
  static Distribution block(Interval bounds, int nodeCount, Index width);
  static Distribution cyclic(Interval bounds, int nodeCount, Index width);
  /// One size per node.
  static Distribution generalBlock(Interval bounds, const std::vector<Index> &sizes);

  Kind kind() const { return kind_; }
  Interval bounds() const { return bounds_; }
  int nodeCount() const { return nodeCount_; }
  /// The n of block(n) and cyclic(n), the extent if whole, the largest block of a gblock.
  Index width() const { return width_; }

  /// `index` must lie within the bounds.
  int owner(Index index) const;
  /// Empty for `outside`.
  Stripes owned(int coordinate) const;
  bool ownsAny(int coordinate, Triplet indices) const;
  /// The owners of at least one of `indices`, ascending, at a cost that follows their number.
  std::vector<int> owners(Triplet indices) const;

  /// What generated code reads. Pass `outside` for every dimension on a node outside the array.
  xmprt_axis axis(int coordinate) const;

  bool operator==(const Distribution &other) const;
  bool operator!=(const Distribution &other) const { return !(*this == other); }
  std::size_t hash() const;

private:
  Distribution(Kind kind, Interval bounds, int nodeCount, Index width);

  Kind kind_ = Kind::Whole;
  int nodeCount_ = 1;
  Interval bounds_;
  Index width_ = 0;
  std::shared_ptr<const std::vector<Index>> starts_; // of a gblock's blocks, then the end
};

} // namespace penumbra::runtime
