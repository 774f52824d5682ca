#include "runtime/plan/MovePlan.h"

#include "runtime/mapping/Ordinals.h"
#include "runtime/mapping/Product.h"
#include "runtime/plan/Intersection.h"

namespace penumbra::runtime {
namespace {

End endOf(const ArraySection &section, int axis, int coordinate) {
  const int d = section.shape[axis];
  const Dimension &dimension = section.layout.dimension(d);
  return {section.triplets[d], dimension.owned(coordinate), dimension.stored(coordinate)};
}

/// The coordinates along one of the other side's dimensions that may own a counterpart of `mine`.
std::vector<int> candidates(const Ordinals &mine, const Dimension &other, Triplet indices) {
  const Interval range = mine.range();
  const Interval firstPeriod{range.begin, range.begin + std::min(mine.period(), range.size())};
  const auto ownersEvery = [&](Index period, Index k) {
    return other.owners({indices[k], ceilDiv(range.end - k, period), indices.step * period});
  };
  if (range.size() <= mine.period() || mine.period() == 1 ||
      mine.countBelow(firstPeriod.end) >= other.distribution.nodeCount())
    return ownersEvery(1, range.begin);

  std::vector<int> result;
  for (const Interval run : mine.runsIn(firstPeriod))
    for (Index k = run.begin; k < run.end; ++k)
      for (const int owner : ownersEvery(mine.period(), k))
        result.push_back(owner);
  std::sort(result.begin(), result.end());
  result.erase(std::unique(result.begin(), result.end()), result.end());
  return result;
}

/// Where a node finds a section: the strides of the shape's axes, and the offset that the scalar
/// subscripts add.
struct Addressing {
  PerDimension<Index> strides{};
  Index offset = 0;
  bool ownsScalars = true;

  Addressing(const ArraySection &section, const LocalSection &storage) {
    PerDimension<bool> inShape{};
    for (int axis = 0; axis < section.shapeRank; ++axis) {
      inShape[section.shape[axis]] = true;
      strides[axis] = storage.strides[section.shape[axis]];
    }
    for (int d = 0; d < storage.rank; ++d) {
      if (inShape[d])
        continue;
      ownsScalars = ownsScalars && storage.owned[d].contains(section.triplets[d].first);
      offset += storage.stored[d].countBelow(section.triplets[d].first) * storage.strides[d];
    }
  }
};

/// The nodes of the other side's first replica with which a node has elements in common.
class Counterparts {
public:
  enum class Role : unsigned char { Source, Target };

  Counterparts(const Move &move, Role role, int node)
      : move(move), isSource(role == Role::Source), mine(isSource ? move.source : move.target),
        other(isSource ? move.target : move.source), storage(mine.layout.sectionOf(node)),
        addressing(mine, storage) {}

  /// Calls `visit(node, pieces)` for each. `pieces()` is computed only if it is called.
  template <class Visit>
  void forEach(Visit &&visit) const {
    if (storage.size == 0 || !addressing.ownsScalars)
      return;
    const int rank = move.target.shapeRank;
    PerDimension<std::vector<Link>> links;
    for (int axis = 0; axis < rank; ++axis)
      links[axis] = linksAlong(axis);

    PerDimension<Index> firstIndices{};
    for (int d = 0; d < other.layout.rank(); ++d)
      firstIndices[d] = other.triplets[d].first;
    PerDimension<int> part =
        other.layout.grid().coordinatesOf(other.layout.firstOwner(firstIndices));

    forEachChoice(rank, links, [&](const PerDimension<std::size_t> &choice) {
      PerDimension<Factor> factors;
      for (int axis = 0; axis < rank; ++axis)
        factors[axis].pieces = &links[axis][choice[axis]].pieces;
      for (int axis = 0; axis < other.shapeRank; ++axis)
        if (const int nodeAxis = dimensionOf(other, axis).nodeAxis; nodeAxis != noAxis)
          part[nodeAxis] = links[axis][choice[axis]].coordinate;
      const int node = other.layout.grid().nodeAt(part);
      visit(node, [&] { return product(factors, node); });
    });
  }

private:
  static const Dimension &dimensionOf(const ArraySection &section, int axis) {
    return section.layout.dimension(section.shape[axis]);
  }

  /// A source that fills has every ordinal, all at one place: its strides are 0.
  End endAt(const ArraySection &section, int axis, int coordinate) const {
    if (axis < section.shapeRank)
      return endOf(section, axis, coordinate);
    const Index length = move.target.length(axis);
    return {{0, length, 1}, Stripes({0, length}), Stripes({0, length})};
  }

  std::vector<Link> linksAlong(int axis) const {
    const End myEnd = endAt(mine, axis, storage.coordinates[mine.shape[axis]]);
    const Ordinals ordinals(myEnd.indices, myEnd.allowed);
    std::vector<Link> links;
    if (ordinals.range().empty())
      return links;
    const std::vector<int> coordinates =
        axis < other.shapeRank
            ? candidates(ordinals, dimensionOf(other, axis), other.triplets[other.shape[axis]])
            : std::vector<int>{0};
    for (const int coordinate : coordinates) {
      const End otherEnd = endAt(other, axis, coordinate);
      Pieces pieces = isSource ? intersect(myEnd, otherEnd) : intersect(otherEnd, myEnd);
      if (!pieces.empty())
        links.push_back({coordinate, std::move(pieces)});
    }
    return links;
  }

  Pieces product(PerDimension<Factor> factors, int node) const {
    const Addressing theirs(other, other.layout.sectionOf(node));
    const Addressing &source = isSource ? addressing : theirs;
    const Addressing &target = isSource ? theirs : addressing;
    for (int axis = 0; axis < move.target.shapeRank; ++axis) {
      factors[axis].sourceStride = source.strides[axis];
      factors[axis].targetStride = target.strides[axis];
    }
    Pieces pieces;
    appendProduct(move.target.shapeRank, factors, pieces, source.offset, target.offset);
    return pieces;
  }

  const Move &move;
  bool isSource;
  const ArraySection &mine, &other;
  LocalSection storage;
  Addressing addressing;
};

/// True of local data, which then needs no look at the other nodes.
bool allHaveEverything(const ArraySection &section, const NodeSet &set) {
  const Layout &layout = section.layout;
  return layout == Layout::replicated(layout.extents(), set.size()) && section.slices[0] == set;
}

void planIncoming(const Move &move, int rank, MovePlan &plan) {
  Counterparts(move, Counterparts::Role::Target, move.target.nodeOf(rank))
      .forEach([&](int otherNode, const auto &pieces) {
        const int sender = move.source.supplier(otherNode, rank, move.executing);
        if (sender == rank)
          plan.messages.local = pieces();
        else if (move.executing.contains(sender))
          plan.messages.receives.push_back({sender, pieces()});
        else
          plan.gets.push_back({sender, pieces()});
      });
}

void planOutgoing(const Move &move, int rank, MovePlan &plan) {
  const int node = move.source.nodeOf(rank);
  if (!move.source.layout.holdsCopy(node) ||
      (!move.writesOutside && allHaveEverything(move.source, move.executing)))
    return;
  Counterparts(move, Counterparts::Role::Source, node)
      .forEach([&](int otherNode, const auto &pieces) {
        Pieces common;
        for (const ArraySection::Holder receiver : move.target.copiesOf(otherNode)) {
          const bool executes = move.executing.contains(receiver.rank);
          if (receiver.rank == rank || !(executes || move.writesOutside) ||
              move.source.supplier(node, receiver.rank, move.executing) != rank)
            continue;
          if (common.empty())
            common = pieces();
          (executes ? plan.messages.sends : plan.puts).push_back({receiver.rank, common});
        }
      });
}

} // namespace

bool Move::operator==(const Move &other) const {
  return source == other.source && target == other.target && executing == other.executing &&
         writesOutside == other.writesOutside;
}

std::size_t Move::hash() const { return hashCombine(hashCombine(1, source.hash()), target.hash()); }

MovePlan planMove(const Move &move, int rank) {
  MovePlan plan;
  planIncoming(move, rank, plan);
  planOutgoing(move, rank, plan);
  for (auto *transfers : {&plan.messages.sends, &plan.messages.receives, &plan.gets, &plan.puts})
    std::sort(transfers->begin(), transfers->end(),
              [](const Transfer &a, const Transfer &b) { return a.peer < b.peer; });
  return plan;
}

} // namespace penumbra::runtime
