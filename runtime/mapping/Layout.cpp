#include "runtime/mapping/Layout.h"

#include "runtime/mapping/Product.h"

#include <fmt/core.h>
#include <mutex>
#include <unordered_map>

namespace penumbra::runtime {
namespace {

void checkInsideTemplate(const Dimension &dimension, int d) {
  const Interval bounds = dimension.distribution.bounds();
  const Index end = checkedSum(dimension.offset, dimension.extent);
  if (dimension.extent > 0 && (dimension.offset < bounds.begin || end > bounds.end))
    throw MappingError(fmt::format("dimension {} is aligned with template indices {}..{}, outside "
                                   "the template's {}..{}",
                                   d + 1, dimension.offset, end - 1, bounds.begin, bounds.end - 1));
}

void checkShadow(const Dimension &dimension, int d) {
  const Shadow &shadow = dimension.shadow;
  if (shadow.below < 0 || shadow.above < 0)
    throw MappingError(fmt::format("the shadow width {} of dimension {} is negative",
                                   std::min(shadow.below, shadow.above), d + 1));
  if (dimension.distribution.kind() == Distribution::Kind::Cyclic && shadow.any() && !shadow.full)
    throw MappingError(fmt::format("dimension {} is cyclic, so its shadow must be 0 or *, not {}",
                                   d + 1, std::max(shadow.below, shadow.above)));
}

void checkDimensions(const std::vector<Dimension> &dimensions) {
  Index sizeWithShadow = 1; // bounds the global size and every local one
  int d = 0;
  for (const Dimension &dimension : dimensions) {
    if (dimension.extent < 0)
      throw MappingError(
          fmt::format("the extent {} of dimension {} is negative", dimension.extent, d + 1));
    checkInsideTemplate(dimension, d);
    checkShadow(dimension, d++);
    const Index shadow = checkedSum(dimension.shadow.below, dimension.shadow.above);
    sizeWithShadow =
        checkedProduct(sizeWithShadow, std::max<Index>(checkedSum(dimension.extent, shadow), 1));
  }
}

std::size_t hashOf(const std::vector<Dimension> &dimensions,
                   const std::vector<Replication> &replications) {
  std::size_t hash = dimensions.size();
  for (const Dimension &dimension : dimensions) {
    const Shadow &shadow = dimension.shadow;
    for (const Index value : {dimension.extent, dimension.offset, Index{dimension.nodeAxis},
                              shadow.full ? -1 : shadow.below, shadow.above})
      hash = hashCombine(hash, value);
    hash = hashCombine(hash, dimension.distribution.hash());
  }
  for (const Replication &replication : replications)
    hash = hashCombine(hashCombine(hash, replication.nodeAxis), replication.distribution.hash());
  return hash;
}

xmprt_dimension describeDimension(const Dimension &dimension, const Stripes &stored, Index stride) {
  const Distribution &distribution = dimension.distribution;
  const Index shift = dimension.offset - distribution.bounds().begin;
  xmprt_dimension result{dimension.extent, stored.hull().begin, stride, shift, 1, 1};
  if (distribution.kind() != Distribution::Kind::Cyclic)
    return result;
  result.width = distribution.width();
  result.period = distribution.width() * distribution.nodeCount();
  if (!dimension.shadow.full) {
    const Index x = stored.hull().begin + result.shift;
    result.first = x / result.period * result.width + x % result.width;
  }
  return result;
}

} // namespace

int NodeGrid::size() const { return stride(-1); }

int NodeGrid::stride(int axis) const {
  int result = 1;
  for (int d = axis + 1; d < rank; ++d)
    result *= sizes[d];
  return result;
}

PerDimension<int> NodeGrid::coordinatesOf(int node) const {
  PerDimension<int> coordinates{};
  for (int d = rank - 1; d >= 0; --d) {
    coordinates[d] = node % sizes[d];
    node /= sizes[d];
  }
  return coordinates;
}

int NodeGrid::nodeAt(const PerDimension<int> &coordinates) const {
  int node = 0;
  for (int d = 0; d < rank; ++d)
    node = node * sizes[d] + coordinates[d];
  return node;
}

std::vector<int> NodeGrid::nodesAt(const PerDimension<std::vector<int>> &coordinates) const {
  std::vector<int> nodes;
  forEachChoice(rank, coordinates, [&](const PerDimension<std::size_t> &choice) {
    int node = 0;
    for (int d = 0; d < rank; ++d)
      node = node * sizes[d] + coordinates[d][choice[d]];
    nodes.push_back(node);
  });
  return nodes;
}

Stripes Dimension::owned(int coordinate) const {
  return distribution.owned(coordinate).clippedTo({offset, offset + extent}).shifted(-offset);
}

Stripes Dimension::stored(int coordinate) const {
  if (shadow.full && coordinate != outside)
    return Stripes({0, extent});
  return shadow.any() ? Stripes(widened(coordinate, shadow.below, shadow.above))
                      : owned(coordinate);
}

Interval Dimension::widened(int coordinate, Index below, Index above) const {
  const Interval block = distribution.owned(coordinate).hull().shifted(-offset);
  if (block.empty() || extent == 0)
    return {};
  return Interval{block.begin - below, block.end + above}.clippedTo({-below, extent + above});
}

std::vector<int> Dimension::owners(Triplet indices) const {
  return distribution.owners({indices.first + offset, indices.count, indices.step});
}

bool Dimension::operator==(const Dimension &other) const {
  return extent == other.extent && offset == other.offset && nodeAxis == other.nodeAxis &&
         shadow == other.shadow && distribution == other.distribution;
}

std::vector<int> Replication::holders() const {
  return distribution.owners({distribution.bounds().begin, distribution.bounds().size(), 1});
}

Index LocalSection::ownedCount() const {
  Index count = size > 0 ? 1 : 0;
  for (int d = 0; d < rank; ++d)
    count *= owned[d].size();
  return count;
}

Index LocalSection::offsetOf(const PerDimension<Index> &indices) const {
  Index offset = 0;
  for (int d = 0; d < rank; ++d)
    offset += stored[d].countBelow(indices[d]) * strides[d];
  return offset;
}

Layout::Layout() : Layout(NodeGrid{}, {}, {}) {}

Layout::Layout(const NodeGrid &grid, const std::vector<Distribution> &templateAxes,
               const std::vector<Alignment> &alignments) {
  PerDimension<int> nodeAxisOf{};
  int nextNodeAxis = 0;
  for (std::size_t axis = 0; axis < templateAxes.size(); ++axis)
    nodeAxisOf[axis] =
        templateAxes[axis].kind() == Distribution::Kind::Whole ? noAxis : nextNodeAxis++;

  Record record{grid, {}, {}, 0};
  PerDimension<bool> aligned{};
  record.dimensions.reserve(alignments.size());
  for (const auto &[extent, axis, offset, shadow] : alignments) {
    if (axis == noAxis) {
      record.dimensions.push_back({extent, 0, Distribution::whole({0, extent}), noAxis, shadow});
    } else {
      record.dimensions.push_back({extent, offset, templateAxes[axis], nodeAxisOf[axis], shadow});
      aligned[axis] = true;
    }
  }
  checkDimensions(record.dimensions);

  for (std::size_t axis = 0; axis < templateAxes.size(); ++axis)
    if (!aligned[axis] && nodeAxisOf[axis] != noAxis)
      record.replications.push_back({nodeAxisOf[axis], templateAxes[axis]});
  record.hash = hashOf(record.dimensions, record.replications);
  record_ = intern(std::move(record));
}

Layout Layout::companion(const std::vector<Alignment> &alignments) const {
  std::vector<Distribution> templateAxes(grid().rank);
  for (const Dimension &along : dimensions())
    if (along.nodeAxis != noAxis)
      templateAxes[along.nodeAxis] = along.distribution;
  for (const Replication &along : replications())
    templateAxes[along.nodeAxis] = along.distribution;
  return {grid(), templateAxes, alignments};
}

Layout Layout::withoutShadow() const {
  std::vector<Alignment> alignments;
  for (const Dimension &along : dimensions())
    alignments.push_back(along.alignment());
  return companion(alignments);
}

Layout Layout::replicated(const std::vector<Index> &extents, int nodeCount) {
  std::vector<Alignment> alignments;
  alignments.reserve(extents.size());
  for (const Index extent : extents)
    alignments.push_back({extent, noAxis, 0, {}});
  return {NodeGrid{1, {nodeCount}}, {Distribution::block({0, nodeCount}, nodeCount)}, alignments};
}

std::shared_ptr<const Layout::Record> Layout::intern(Record record) {
  struct Entry {
    const Record *record; // valid while the entry is in the table
    std::weak_ptr<const Record> shared;
  };
  struct Table {
    std::mutex mutex;
    std::unordered_multimap<std::size_t, Entry> entries;
  };
  static Table &table = *new Table; // never destroyed: layouts may outlive any static object

  const std::lock_guard lock(table.mutex);
  const auto [first, last] = table.entries.equal_range(record.hash);
  for (auto entry = first; entry != last; ++entry) {
    // The distributions determine the grid.
    const Record &known = *entry->second.record;
    if (known.dimensions == record.dimensions && known.replications == record.replications)
      if (auto shared = entry->second.shared.lock())
        return shared;
  }

  const auto forget = [](const Record *dead) {
    const std::unique_ptr<const Record> owner(dead);
    const std::lock_guard forgetting(table.mutex);
    const auto [begin, end] = table.entries.equal_range(dead->hash);
    table.entries.erase(
        std::find_if(begin, end, [&](const auto &entry) { return entry.second.record == dead; }));
  };
  std::shared_ptr<const Record> shared(new Record(std::move(record)), forget);
  table.entries.emplace(shared->hash, Entry{shared.get(), shared});
  return shared;
}

std::vector<Index> Layout::extents() const {
  std::vector<Index> result;
  for (const Dimension &dimension : dimensions())
    result.push_back(dimension.extent);
  return result;
}

Index Layout::globalSize() const {
  Index size = 1;
  for (const Dimension &dimension : dimensions())
    size *= dimension.extent;
  return size;
}

bool Layout::hasShadow() const {
  return std::any_of(dimensions().begin(), dimensions().end(),
                     [](const Dimension &dimension) { return dimension.shadow.any(); });
}

bool Layout::holdsCopy(int node) const {
  if (node == outside)
    return false;
  const PerDimension<int> coordinates = grid().coordinatesOf(node);
  return std::all_of(replications().begin(), replications().end(), [&](const Replication &along) {
    return along.holdsCopy(coordinates[along.nodeAxis]);
  });
}

LocalSection Layout::sectionOf(int node) const {
  LocalSection section;
  section.rank = rank();
  section.coordinates.fill(outside);
  if (node == outside)
    return section;

  const PerDimension<int> coordinates = grid().coordinatesOf(node);
  section.size = 1;
  for (int d = rank() - 1; d >= 0; --d) {
    const Dimension &along = dimension(d);
    section.coordinates[d] = along.nodeAxis == noAxis ? 0 : coordinates[along.nodeAxis];
    section.owned[d] = along.owned(section.coordinates[d]);
    section.stored[d] = along.stored(section.coordinates[d]);
    section.strides[d] = section.size;
    section.size *= section.stored[d].size();
  }
  return section;
}

void Layout::describe(int node, xmprt_array &descriptor) const {
  const LocalSection section = sectionOf(node);
  std::uint64_t origin = 0; // unsigned, since it may wrap on a node that stores nothing
  for (int d = 0; d < rank(); ++d) {
    descriptor.dimensions[d] =
        describeDimension(dimension(d), section.stored[d], section.strides[d]);
    const Stripes &stored = section.stored[d];
    const auto [first, end] = stored.hull();
    descriptor.stored[d] = {first, end, first - floorMod(first - stored.anchor(), stored.period()),
                            stored.width(), stored.period()};
    const Interval quiet = dimension(d).shadow.any()
                               ? section.owned[d].runFrom(section.owned[d].hull().begin)
                               : stored.hull();
    descriptor.quiet[d] = {quiet.begin, quiet.end};
    origin += static_cast<std::uint64_t>(descriptor.dimensions[d].first) * section.strides[d];
  }
  descriptor.origin = static_cast<Index>(origin);
}

int Layout::firstOwner(const PerDimension<Index> &indices) const {
  PerDimension<int> coordinates{};
  for (int d = 0; d < rank(); ++d)
    if (dimension(d).nodeAxis != noAxis)
      coordinates[dimension(d).nodeAxis] = dimension(d).owner(indices[d]);
  for (const Replication &along : replications())
    coordinates[along.nodeAxis] = along.distribution.owner(along.distribution.bounds().begin);
  return grid().nodeAt(coordinates);
}

std::vector<int> Layout::owners() const {
  std::vector<Triplet> everything;
  for (const Dimension &dimension : dimensions())
    everything.push_back({0, dimension.extent, 1});
  return owners(everything);
}

std::vector<int> Layout::owners(const std::vector<Triplet> &section) const {
  PerDimension<std::vector<int>> coordinates;
  for (int d = 0; d < rank(); ++d) {
    if (section[d].count <= 0)
      return {};
    if (dimension(d).nodeAxis != noAxis)
      coordinates[dimension(d).nodeAxis] = dimension(d).owners(section[d]);
  }
  for (const Replication &along : replications())
    coordinates[along.nodeAxis] = along.holders();
  return grid().nodesAt(coordinates);
}

} // namespace penumbra::runtime
