#include "runtime/plan/ArraySection.h"

#include <numeric>

namespace penumbra::runtime {
namespace {

/// The rank with `node`'s elements in the same replica as `rank`, if `rank` is part of one.
int copyInReplicaOf(int rank, const ArraySection &section, int node) {
  const Layout &layout = section.layout;
  for (const NodeSet &slice : section.slices) {
    if (!slice.contains(rank) || !layout.holdsCopy(slice.positionOf(rank)))
      continue;
    const PerDimension<int> replica = layout.grid().coordinatesOf(slice.positionOf(rank));
    PerDimension<int> coordinates = layout.grid().coordinatesOf(node);
    for (const Replication &along : layout.replications())
      coordinates[along.nodeAxis] = replica[along.nodeAxis];
    return slice[layout.grid().nodeAt(coordinates)];
  }
  return NodeSet::absent;
}

bool allInside(const std::vector<NodeSet> &slices, const NodeSet &set) {
  return std::all_of(slices.begin(), slices.end(), [&](const NodeSet &slice) {
    return slice.firstOutside(set) == NodeSet::absent;
  });
}

std::vector<int> owningNodes(const ArraySection &section) {
  return section.layout.owners(
      {section.triplets.begin(), section.triplets.begin() + section.layout.rank()});
}

} // namespace

ArraySection ArraySection::whole(const Layout &layout, std::vector<NodeSet> slices) {
  ArraySection section{layout, std::move(slices), {}, {}, layout.rank()};
  for (int d = 0; d < layout.rank(); ++d) {
    section.triplets[d] = {0, layout.dimension(d).extent, 1};
    section.shape[d] = d;
  }
  return section;
}

std::vector<Index> ArraySection::lengths() const {
  std::vector<Index> result(shapeRank);
  for (int axis = 0; axis < shapeRank; ++axis)
    result[axis] = length(axis);
  return result;
}

Index ArraySection::size() const {
  Index result = 1;
  for (int axis = 0; axis < shapeRank; ++axis)
    result *= length(axis);
  return result;
}

int ArraySection::nodeOf(int rank) const {
  for (const NodeSet &slice : slices)
    if (slice.contains(rank))
      return slice.positionOf(rank);
  return outside;
}

std::vector<ArraySection::Holder> ArraySection::copiesOf(int node) const {
  const NodeGrid &grid = layout.grid();
  const PerDimension<int> own = grid.coordinatesOf(node);
  PerDimension<std::vector<int>> coordinates;
  for (int axis = 0; axis < grid.rank; ++axis)
    coordinates[axis] = {own[axis]};
  for (const Replication &along : layout.replications()) {
    std::vector<int> &all = coordinates[along.nodeAxis];
    all.resize(grid.sizes[along.nodeAxis]);
    std::iota(all.begin(), all.end(), 0);
  }
  std::vector<Holder> copies;
  for (const int copy : grid.nodesAt(coordinates))
    for (const NodeSet &slice : slices)
      copies.push_back({slice[copy], copy});
  return copies;
}

int ArraySection::supplier(int node, int receiver, const NodeSet &executing) const {
  const int nearest = copyInReplicaOf(receiver, *this, node);
  if (nearest != NodeSet::absent && executing.contains(nearest))
    return nearest;
  std::vector<int> inside, others;
  for (const Holder copy : copiesOf(node))
    if (layout.holdsCopy(copy.node))
      (executing.contains(copy.rank) ? inside : others).push_back(copy.rank);
  const std::vector<int> &choices = inside.empty() ? others : inside;
  return choices[receiver % choices.size()];
}

int ArraySection::ownerOutside(const NodeSet &set) const {
  if (allInside(slices, set))
    return NodeSet::absent;
  // A slice that has no part in the set is another group's business, unless that is true of all.
  int firstOfAll = NodeSet::absent;
  bool anyTakesPart = false;
  const std::vector<int> nodes = owningNodes(*this);
  for (const NodeSet &slice : slices) {
    const bool takesPart = !slice.intersect(set).empty();
    anyTakesPart = anyTakesPart || takesPart;
    const int rank = slice.select(NodeSet(nodes)).firstOutside(set);
    if (takesPart && rank != NodeSet::absent)
      return rank;
    if (firstOfAll == NodeSet::absent)
      firstOfAll = rank;
  }
  return anyTakesPart ? NodeSet::absent : firstOfAll;
}

int ArraySection::soleOwnerOutside(const NodeSet &set) const {
  if (allInside(slices, set))
    return NodeSet::absent;
  for (const int node : owningNodes(*this)) {
    const int rank = supplier(node, set[0], set);
    if (!set.contains(rank))
      return rank;
  }
  return NodeSet::absent;
}

bool ArraySection::operator==(const ArraySection &other) const {
  return layout == other.layout && triplets == other.triplets && shapeRank == other.shapeRank &&
         shape == other.shape && slices == other.slices;
}

std::size_t ArraySection::hash() const {
  std::size_t result = layout.hash();
  for (int d = 0; d < layout.rank(); ++d)
    for (const Index value : {triplets[d].first, triplets[d].count, triplets[d].step})
      result = hashCombine(result, value);
  return result;
}

} // namespace penumbra::runtime
