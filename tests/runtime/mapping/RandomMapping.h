// Seeded random mappings, and a model of each that works index by index from the language's tables.
#pragma once

#include "runtime/plan/ArraySection.h"
#include "xmprt.h"

#include <cstdint>
#include <vector>

namespace penumbra::runtime {

/// Gives the same numbers with every standard library, and so on every rank.
class Random {
public:
  explicit Random(std::uint64_t seed) : state(seed) {}

  Index between(Index lowest, Index highest);
  int below(int limit) { return static_cast<int>(between(0, limit - 1)); }
  bool oneIn(int n) { return below(n) == 0; }
  std::vector<int> permutation(int size);

private:
  std::uint64_t state;
};

using Indices = std::vector<Index>;

/// Every combination of one entry from each list, in row-major order.
std::vector<Indices> combinations(const std::vector<Indices> &lists);

struct RandomMapping {
  struct Axis {
    xmprt_format_kind kind = XMPRT_WHOLE;
    Interval bounds;
    Index width = 1;
    std::vector<Index> sizes;
    int nodeAxis = noAxis;
    int nodeCount = 1;

    int owner(Index index) const;
  };

  NodeGrid grid;
  std::vector<Axis> axes;
  std::vector<Alignment> alignments;

  RandomMapping(Random &random, const Indices &extents, int nodeCount);
  Layout layout() const;

  int rank() const { return static_cast<int>(alignments.size()); }
  Indices ownedAlong(int d, int node) const;
  /// The global indices of a node's storage, cell by cell.
  std::vector<Indices> cells(int node) const;
  bool ownsAlong(int d, int node, Index index) const;
  /// Whether `index` is within those layers both of the array and of the node's template block.
  bool isNear(int d, int node, Index index, Index below, Index above) const;
  bool owns(int node, const Indices &element) const;
  /// The element's number in row-major order.
  Index number(const Indices &element) const;
};

/// A random section of a given shape, and extents that hold it.
struct RandomSection {
  Indices extents;
  std::vector<Triplet> triplets;
  std::vector<int> shape;

  RandomSection(Random &random, const Indices &lengths);
  /// Of the same array as `other`, with the same shape.
  RandomSection(Random &random, const RandomSection &other);

  std::vector<Indices> elements() const;
  ArraySection on(const Layout &layout, const NodeSet &nodes) const;
};

} // namespace penumbra::runtime
