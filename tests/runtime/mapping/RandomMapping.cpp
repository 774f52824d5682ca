#include "tests/runtime/mapping/RandomMapping.h"

#include <numeric>

namespace penumbra::runtime {
namespace {

NodeGrid randomGrid(Random &random, int nodeCount, int rank) {
  NodeGrid grid{rank, {}};
  grid.sizes.fill(1);
  for (int factor = 2; nodeCount > 1; ++factor)
    for (; nodeCount % factor == 0; nodeCount /= factor)
      grid.sizes[random.below(rank)] *= factor;
  return grid;
}

void distribute(Random &random, RandomMapping::Axis &axis) {
  const Index size = axis.bounds.size();
  axis.kind = std::array{XMPRT_BLOCK, XMPRT_CYCLIC, XMPRT_GBLOCK}[random.below(3)];
  axis.width = axis.kind == XMPRT_CYCLIC ? random.between(1, random.oneIn(4) ? 9 : 3)
                                         : ceilDiv(size, axis.nodeCount) + random.below(2);
  axis.sizes.assign(axis.nodeCount, 0);
  for (Index left = size; left > 0;) {
    const Index share = random.between(1, ceilDiv(left, 2));
    axis.sizes[random.below(axis.nodeCount)] += share;
    left -= share;
  }
}

Distribution distributionOf(const RandomMapping::Axis &axis) {
  switch (axis.kind) {
  case XMPRT_BLOCK:
    return Distribution::block(axis.bounds, axis.nodeCount, axis.width);
  case XMPRT_CYCLIC:
    return Distribution::cyclic(axis.bounds, axis.nodeCount, axis.width);
  case XMPRT_GBLOCK:
    return Distribution::generalBlock(axis.bounds, axis.sizes);
  default:
    return Distribution::whole(axis.bounds);
  }
}

Indices range(Index begin, Index end) {
  Indices indices(end - begin);
  std::iota(indices.begin(), indices.end(), begin);
  return indices;
}

Triplet randomTriplet(Random &random, Index count, Index step, Index extent) {
  const Index span = (count - 1) * step;
  const Index lowest = random.between(0, extent - 1 - span);
  return random.oneIn(3) ? Triplet{lowest + span, count, -step} : Triplet{lowest, count, step};
}

} // namespace

Index Random::between(Index lowest, Index highest) {
  state = hashCombine(state + 1, state >> 32U);
  return lowest + static_cast<Index>((hashCombine(state, 1) >> 20U) % (highest - lowest + 1));
}

std::vector<int> Random::permutation(int size) {
  std::vector<int> result(size);
  std::iota(result.begin(), result.end(), 0);
  for (int i = 1; i < size; ++i)
    std::swap(result[i], result[below(i + 1)]);
  return result;
}

std::vector<Indices> combinations(const std::vector<Indices> &lists) {
  std::vector<Indices> result{{}};
  for (const Indices &list : lists) {
    std::vector<Indices> longer;
    for (const Indices &prefix : result)
      for (const Index entry : list) {
        longer.push_back(prefix);
        longer.back().push_back(entry);
      }
    result = std::move(longer);
  }
  return result;
}

int RandomMapping::Axis::owner(Index index) const {
  Index x = index - bounds.begin;
  if (kind != XMPRT_GBLOCK)
    return static_cast<int>(x / width % nodeCount);
  int coordinate = 0;
  while (x >= sizes[coordinate])
    x -= sizes[coordinate++];
  return coordinate;
}

RandomMapping::RandomMapping(Random &random, const Indices &extents, int nodeCount) {
  const int arrayRank = static_cast<int>(extents.size());
  axes.resize(std::max(1, arrayRank + random.below(2)));
  const int templateRank = static_cast<int>(axes.size());
  for (Axis &axis : axes)
    axis.bounds = {0, random.between(1, 4)};

  const std::vector<int> targets = random.permutation(templateRank);
  for (int d = 0; d < arrayRank; ++d) {
    alignments.push_back({extents[d], noAxis, 0, {}});
    if (random.oneIn(6))
      continue;
    const Index offset = random.between(-3, 3);
    alignments[d] = {extents[d], targets[d], offset, {}};
    axes[targets[d]].bounds = {offset - random.below(3), offset + extents[d] + random.below(3)};
  }

  grid = randomGrid(random, nodeCount, 1 + random.below(templateRank));
  std::vector<int> distributed = random.permutation(templateRank);
  std::sort(distributed.begin(), distributed.begin() + grid.rank);
  for (int nodeAxis = 0; nodeAxis < grid.rank; ++nodeAxis) {
    Axis &axis = axes[distributed[nodeAxis]];
    axis.nodeAxis = nodeAxis;
    axis.nodeCount = grid.sizes[nodeAxis];
    distribute(random, axis);
  }

  for (Alignment &alignment : alignments) {
    const Index widest = random.oneIn(8) ? 7 : 2;
    if (random.oneIn(5))
      alignment.shadow.full = true;
    else if (alignment.templateAxis == noAxis || axes[alignment.templateAxis].kind != XMPRT_CYCLIC)
      alignment.shadow = {random.between(0, widest), random.between(0, widest), false};
  }
}

Layout RandomMapping::layout() const {
  std::vector<Distribution> distributions(axes.size());
  std::transform(axes.begin(), axes.end(), distributions.begin(), distributionOf);
  return {grid, distributions, alignments};
}

bool RandomMapping::ownsAlong(int d, int node, Index index) const {
  const Alignment &alignment = alignments[d];
  if (index < 0 || index >= alignment.extent)
    return false;
  if (alignment.templateAxis == noAxis)
    return true;
  const Axis &axis = axes[alignment.templateAxis];
  return axis.nodeAxis == noAxis ||
         axis.owner(index + alignment.offset) == grid.coordinatesOf(node)[axis.nodeAxis];
}

bool RandomMapping::isNear(int d, int node, Index index, Index below, Index above) const {
  const Alignment &alignment = alignments[d];
  const Axis *axis = alignment.templateAxis == noAxis ? nullptr : &axes[alignment.templateAxis];
  if (index < -below || index >= alignment.extent + above)
    return false;
  for (Index near = index - above; near <= index + below; ++near)
    if (ownsAlong(d, node, near) ||
        (axis && !alignment.shadow.full && axis->bounds.contains(near + alignment.offset) &&
         axis->nodeAxis != noAxis &&
         axis->owner(near + alignment.offset) == grid.coordinatesOf(node)[axis->nodeAxis]))
      return true;
  return false;
}

bool RandomMapping::owns(int node, const Indices &element) const {
  for (int d = 0; d < rank(); ++d)
    if (!ownsAlong(d, node, element[d]))
      return false;
  return true;
}

Indices RandomMapping::ownedAlong(int d, int node) const {
  Indices owned;
  for (Index i = 0; i < alignments[d].extent; ++i)
    if (ownsAlong(d, node, i))
      owned.push_back(i);
  return owned;
}

std::vector<Indices> RandomMapping::cells(int node) const {
  if (node == outside)
    return {};
  std::vector<Indices> stored;
  for (int d = 0; d < rank(); ++d) {
    const Shadow &shadow = alignments[d].shadow;
    Indices along;
    for (const Index index : range(-shadow.below, alignments[d].extent + shadow.above))
      if (shadow.full || isNear(d, node, index, shadow.below, shadow.above))
        along.push_back(index);
    stored.push_back(along);
  }
  return combinations(stored);
}

Index RandomMapping::number(const Indices &element) const {
  Index result = 0;
  for (int d = 0; d < rank(); ++d)
    result = result * alignments[d].extent + element[d];
  return result;
}

RandomSection::RandomSection(Random &random, const Indices &lengths) {
  const auto add = [&](Index count) {
    const Index step = random.oneIn(2) ? 1 : random.between(2, lengths.size() == 1 ? 7 : 3);
    extents.push_back((count - 1) * step + random.between(1, 3));
    triplets.push_back(randomTriplet(random, count, step, extents.back()));
  };
  for (const Index length : lengths) {
    if (lengths.size() < 3 && random.oneIn(5))
      add(1);
    shape.push_back(static_cast<int>(extents.size()));
    add(length);
  }
  if (extents.empty() || (lengths.size() < 3 && random.oneIn(5)))
    add(1);
}

RandomSection::RandomSection(Random &random, const RandomSection &other)
    : extents(other.extents), shape(other.shape) {
  for (std::size_t d = 0; d < extents.size(); ++d) {
    const Triplet &triplet = other.triplets[d];
    triplets.push_back(randomTriplet(random, triplet.count,
                                     random.between(1, std::abs(triplet.step)), extents[d]));
  }
}

std::vector<Indices> RandomSection::elements() const {
  std::vector<Indices> lists;
  for (const Triplet &triplet : triplets) {
    lists.emplace_back();
    for (Index k = 0; k < triplet.count; ++k)
      lists.back().push_back(triplet[k]);
  }
  return combinations(lists);
}

ArraySection RandomSection::on(const Layout &layout, const NodeSet &nodes) const {
  ArraySection result{layout, {nodes}, {}, {}, static_cast<int>(shape.size())};
  std::copy(triplets.begin(), triplets.end(), result.triplets.begin());
  std::copy(shape.begin(), shape.end(), result.shape.begin());
  return result;
}

} // namespace penumbra::runtime
