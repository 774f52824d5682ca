// Runs the plans of all nodes in one process, and compares every cell with a brute-force model.
#include "runtime/copy/Copy.h"
#include "runtime/plan/HaloPlan.h"
#include "runtime/plan/MovePlan.h"
#include "tests/runtime/mapping/RandomMapping.h"

#include <gtest/gtest.h>
#include <map>

namespace penumbra::runtime {
namespace {

using Memory = std::vector<Index>;
using Machine = std::vector<Memory>; // by node

const ElementOperation assign = ElementOperation::assign(sizeof(Index));

/// Every cell of every node gets a value of its own.
Machine distinctCells(const RandomMapping &mapping) {
  Machine machine(mapping.grid.size());
  Index next = 1;
  for (int node = 0; node < mapping.grid.size(); ++node)
    for (std::size_t count = mapping.cells(node).size(); count > 0; --count, ++next)
      machine[node].push_back(next * next);
  return machine;
}

/// Checks that both ends agree on each transfer, and passes it through a message.
void runStage(const std::vector<Stage> &stages, const Machine &source, Machine &target,
              ElementOperation operation) {
  std::size_t sends = 0, receives = 0;
  for (int node = 0; node < static_cast<int>(stages.size()); ++node) {
    Copy::between(stages[node].local, operation).run(target[node].data(), source[node].data());
    sends += stages[node].sends.size();
    for (const Transfer &receive : stages[node].receives) {
      const std::vector<Transfer> &offered = stages[receive.peer].sends;
      const auto send = std::find_if(offered.begin(), offered.end(),
                                     [&](const Transfer &offer) { return offer.peer == node; });
      ASSERT_TRUE(send != offered.end() && send->pieces == receive.pieces);
      Memory message(elementCount(send->pieces));
      ASSERT_FALSE(message.empty());
      Copy::pack(send->pieces, assign).run(message.data(), source[receive.peer].data());
      Copy::unpack(receive.pieces, operation).run(target[node].data(), message.data());
      ++receives;
    }
  }
  ASSERT_EQ(sends, receives);
}

/// The language's rules for halos, cell by cell.
struct HaloModel {
  RandomMapping mapping;
  HaloWidths widths;
  std::vector<std::map<Indices, std::size_t>> offsets;

  HaloModel(Random &random, const Indices &extents)
      : mapping(random, extents, std::array{1, 2, 3, 4, 6, 8, 9}[random.below(7)]) {
    for (int d = 0; d < mapping.rank(); ++d) {
      const Shadow &shadow = mapping.alignments[d].shadow;
      widths[d] = {shadow.below, shadow.above, !shadow.full && random.oneIn(2), shadow.full};
      if (random.oneIn(3))
        widths[d] = {random.between(0, shadow.full ? 2 : shadow.below),
                     random.between(0, shadow.full ? 2 : shadow.above), widths[d].periodic, false};
    }
    for (int node = 0; node < mapping.grid.size(); ++node) {
      offsets.emplace_back();
      for (const Indices &cell : mapping.cells(node))
        offsets.back().emplace(cell, offsets.back().size());
    }
  }

  bool isInLayers(int d, int node, Index index) const {
    if (!widths[d].periodic && (index < 0 || index >= mapping.alignments[d].extent))
      return false;
    return widths[d].full || mapping.isNear(d, node, index, widths[d].below, widths[d].above);
  }

  /// Turns a node and its cell into the node and cell that it mirrors, if it is selected.
  bool mirror(int &node, Indices &cell, bool corners, bool carriesShadow) const {
    PerDimension<int> owner = mapping.grid.coordinatesOf(node);
    int outsideCount = 0;
    for (int d = 0; d < mapping.rank(); ++d) {
      if (mapping.ownsAlong(d, node, cell[d]) || (carriesShadow && widths[d].isZero()))
        continue;
      if (!isInLayers(d, node, cell[d]))
        return false;
      ++outsideCount;
      const Alignment &alignment = mapping.alignments[d];
      cell[d] = floorMod(cell[d], alignment.extent);
      if (alignment.templateAxis != noAxis)
        if (const auto &axis = mapping.axes[alignment.templateAxis]; axis.nodeAxis != noAxis)
          owner[axis.nodeAxis] = axis.owner(cell[d] + alignment.offset);
    }
    node = mapping.grid.nodeAt(owner);
    return outsideCount == 1 || (corners && outsideCount > 1);
  }

  Machine expected(bool corners, bool reduces) const {
    const Machine before = distinctCells(mapping);
    Machine after = before;
    for (int node = 0; node < mapping.grid.size(); ++node)
      for (const auto &[cell, offset] : offsets[node]) {
        int owner = node;
        Indices element = cell;
        if (!mirror(owner, element, corners, corners && !reduces))
          continue;
        if (reduces)
          after[owner][offsets[owner].at(element)] += before[node][offset];
        else
          after[node][offset] = before[owner][offsets[owner].at(element)];
      }
    return after;
  }

  Machine planned(Corners corners, bool reduces) const {
    const Layout layout = mapping.layout();
    std::vector<std::vector<Stage>> stages;
    for (int node = 0; node < mapping.grid.size(); ++node) {
      const Plan plan = reduces ? planReduceShadow(layout, node, widths, corners)
                                : planReflect(layout, node, widths, corners);
      stages.resize(node == 0 ? plan.stages.size() : stages.size());
      EXPECT_EQ(plan.stages.size(), stages.size());
      for (std::size_t stage = 0; stage < stages.size(); ++stage)
        stages[stage].push_back(plan.stages.at(stage));
    }
    Machine machine = distinctCells(mapping);
    for (const std::vector<Stage> &stage : stages)
      runStage(stage, Machine(machine), machine,
               reduces ? ElementOperation::add(XMPRT_INT64) : assign);
    return machine;
  }
};

Indices randomLengths(Random &random, int rank) {
  Indices lengths(rank);
  for (Index &length : lengths)
    length = random.between(1, std::array{1, 90, 12, 4}[rank]);
  return lengths;
}

TEST(HaloPlan, MatchesTheModelWithEveryCornerScheme) {
  for (int seed = 0; seed < 600 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const HaloModel model(random, randomLengths(random, 1 + random.below(3)));
    const Machine withCorners = model.expected(true, false);
    EXPECT_TRUE(model.planned(Corners::Diagonal, false) == withCorners);
    EXPECT_TRUE(model.planned(Corners::Staged, false) == withCorners);
    EXPECT_TRUE(model.planned(Corners::Skipped, false) == model.expected(false, false));
    EXPECT_TRUE(model.planned(Corners::Staged, true) == model.expected(true, true));
    EXPECT_TRUE(model.planned(Corners::Skipped, true) == model.expected(false, true));
  }
}

Plan centreOfCube(int side, Corners corners) {
  const Index extent = Index{16} * side;
  const Shadow shadow{2, 2, false};
  const Layout layout({3, {side, side, side}}, {3, Distribution::block({0, extent}, side)},
                      {{extent, 0, 0, shadow}, {extent, 1, 0, shadow}, {extent, 2, 0, shadow}});
  const int centre = layout.grid().nodeAt({side / 2, side / 2, side / 2});
  return planReflect(layout, centre, declaredWidths(layout), corners);
}

TEST(HaloPlan, IsTheSameAmongAMillionNodesAsAmong27) {
  const Stage few = centreOfCube(3, Corners::Diagonal).stages.at(0);
  const Stage many = centreOfCube(100, Corners::Diagonal).stages.at(0);
  ASSERT_EQ(few.sends.size(), 26U);
  ASSERT_EQ(many.sends.size(), 26U);
  for (std::size_t i = 0; i < few.sends.size(); ++i)
    EXPECT_TRUE(many.sends[i].pieces == few.sends[i].pieces);
  for (const Stage &stage : centreOfCube(100, Corners::Staged).stages)
    EXPECT_EQ(stage.sends.size(), 2U);
}

TEST(HaloPlan, RejectsBadWidths) {
  const Layout layout({1, {2}}, {Distribution::block({0, 8}, 2)},
                      {{8, 0, 0, {1, 2, false}}, {8, noAxis, 0, {0, 0, true}}});
  EXPECT_NO_THROW(checkWidths(layout, {{{1, 2, true, false}, {5, 5, false, false}}}));
  EXPECT_THROW(checkWidths(layout, {{{2, 2, false, false}}}), MappingError);
  EXPECT_THROW(checkWidths(layout, {{{0, -1, false, false}}}), MappingError);
  EXPECT_THROW(checkWidths(layout, {{{}, {1, 1, true, false}}}), MappingError);
}

constexpr Index untouched = -1;

/// By rank. Owned cells hold `valueOf(element)`.
template <class ValueOf>
Machine filled(const RandomMapping &mapping, const NodeSet &nodes, int rankCount, ValueOf valueOf) {
  Machine machine(rankCount);
  for (int node = 0; node < nodes.size(); ++node)
    for (const Indices &cell : mapping.cells(node))
      machine[nodes[node]].push_back(mapping.owns(node, cell) ? valueOf(cell) : untouched);
  return machine;
}

TEST(MovePlan, MatchesTheSerialAssignment) {
  for (int seed = 0; seed < 1500 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const int rankCount = 1 + random.below(8);
    const auto someRanks = [&] {
      std::vector<int> ranks = random.permutation(rankCount);
      ranks.resize(random.oneIn(2) ? rankCount : 1 + random.below(rankCount));
      return NodeSet(ranks);
    };
    const Indices lengths = randomLengths(random, random.below(4));
    const RandomSection from(random, random.oneIn(8) ? Indices{} : lengths), to(random, lengths);
    const NodeSet fromNodes = someRanks(), toNodes = someRanks();
    const RandomMapping source(random, from.extents, fromNodes.size());
    const RandomMapping target(random, to.extents, toNodes.size());
    const Move move{from.on(source.layout(), fromNodes), to.on(target.layout(), toNodes),
                    NodeSet::strided(0, rankCount), false};

    Memory serial(move.target.layout.globalSize(), untouched);
    const std::vector<Indices> read = from.elements(), written = to.elements();
    for (std::size_t k = 0; k < written.size(); ++k)
      serial[target.number(written[k])] = source.number(read[k % read.size()]);

    std::vector<Stage> stages(rankCount);
    for (int rank = 0; rank < rankCount; ++rank)
      stages[rank] = planMove(move, rank).messages;
    Machine result = filled(target, toNodes, rankCount, [](const Indices &) { return untouched; });
    runStage(
        stages,
        filled(source, fromNodes, rankCount, [&](const Indices &e) { return source.number(e); }),
        result, assign);
    EXPECT_TRUE(result == filled(target, toNodes, rankCount,
                                 [&](const Indices &e) { return serial[target.number(e)]; }));
  }
}

MovePlan hugeMove(int nodeCount, Index fromWidth, Index toWidth) {
  const Index extent = Index{1} << 50;
  const NodeSet nodes = NodeSet::strided(0, nodeCount);
  const auto cyclic = [&](Index width, Index offset) {
    const Distribution axis = Distribution::cyclic({0, 2 * extent}, nodeCount, width);
    return ArraySection::whole(Layout({1, {nodeCount}}, {axis}, {{extent, 0, offset, {}}}),
                               {nodes});
  };
  return planMove({cyclic(fromWidth, 0), cyclic(toWidth, 1), nodes, false}, 1);
}

TEST(MovePlan, TreatsCyclicSetsAsPatterns) {
  for (const Transfer &send : hugeMove(4, 3, 1000).messages.sends)
    EXPECT_LT(send.pieces.size(), 20U);
  const MovePlan shift = hugeMove(1000000, 8, 8);
  ASSERT_EQ(shift.messages.sends.size(), 1U);
  EXPECT_EQ(shift.messages.sends[0].peer, 2);
  EXPECT_LE(shift.messages.sends[0].pieces.size(), 2U);
}

} // namespace
} // namespace penumbra::runtime
