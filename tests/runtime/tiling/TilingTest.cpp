// Random chains run on a model of one node's storage, in the program's order and in the new one.
#include "runtime/tiling/Tiling.h"

#include <gtest/gtest.h>
#include <map>
#include <random>

namespace penumbra::runtime {
namespace {

constexpr Interval owned{0, 14};
constexpr Index shadow = 2;
constexpr int storageCount = 3;

/// Every value is a hash of all that went into it, in order.
class Model {
public:
  explicit Model(const std::vector<Step> &steps) : steps(steps), sums(steps.size()) {}

  void perform(const Action &action) {
    const Step &step = steps[action.step];
    if (action.kind == Action::Kind::Run)
      return run(step, action.box, sums[action.step]);
    if (action.kind != Action::Kind::Wait) {
      sent.push_back(edgesOf(step));
      fillShadows(step, 0xbad);
    }
    if (action.kind != Action::Kind::Start)
      fillShadows(step, hashCombine(sent.back(), edgesOf(step)));
  }

  bool operator==(const Model &other) const {
    return cells == other.cells && sums == other.sums && sent == other.sent;
  }

private:
  using Cell = std::array<Index, 3>;

  std::size_t valueAt(const Cell &cell) const {
    const auto found = cells.find(cell);
    return found != cells.end() ? found->second
                                : hashCombine(hashCombine(cell[0], cell[1]), cell[2]);
  }

  template <typename Visit>
  static void forEachCell(const NestAccess &access, Index row, Index column, Visit visit) {
    const Interval rows = access.dimensions[0].offsets.shifted(row);
    const Interval columns = access.dimensions[1].offsets.shifted(column);
    for (Index y = rows.begin; y < rows.end; ++y)
      for (Index x = columns.begin; x < columns.end; ++x)
        visit(Cell{access.storage.memory, y, x});
  }

  void run(const Step &step, const Box &box, std::size_t &sum) {
    const int outer = step.leadsWithFirstAxis ? 0 : 1;
    std::array<Index, 2> at{};
    for (at[outer] = box[outer].begin; at[outer] < box[outer].end; ++at[outer])
      for (at[1 - outer] = box[1 - outer].begin; at[1 - outer] < box[1 - outer].end;
           ++at[1 - outer]) {
        std::size_t value = 1;
        for (const NestAccess &access : step.accesses)
          forEachCell(access, at[0], at[1], [&](const Cell &cell) {
            if (access.writes)
              cells[cell] = value;
            else
              value = hashCombine(value, valueAt(cell));
          });
        sum = step.accumulates ? hashCombine(sum, value) : sum + value;
      }
  }

  /// `visit` gets each stored cell, and whether the exchange writes it.
  template <typename Visit>
  static void forEachExchanged(const Step &step, Visit visit) {
    for (const UnaffectedCells &unaffected : step.unaffected)
      for (Index y = -shadow; y < owned.end + shadow; ++y)
        for (Index x = -shadow; x < owned.end + shadow; ++x)
          if (!unaffected.toWrite[0].contains(y) || !unaffected.toWrite[1].contains(x))
            visit(Cell{unaffected.storage.memory, y, x},
                  !unaffected.toRead[0].contains(y) || !unaffected.toRead[1].contains(x));
  }

  std::size_t edgesOf(const Step &step) const {
    std::size_t hash = 0;
    forEachExchanged(step, [&](const Cell &cell, bool isWritten) {
      hash = isWritten ? hash : hashCombine(hash, valueAt(cell));
    });
    return hash;
  }

  void fillShadows(const Step &step, std::size_t value) {
    forEachExchanged(step, [&](const Cell &cell, bool isWritten) {
      if (isWritten)
        cells[cell] = value;
    });
  }

  const std::vector<Step> &steps;
  std::map<Cell, std::size_t> cells;
  std::vector<std::size_t> sums, sent;
};

class Dice {
public:
  explicit Dice(unsigned seed) : engine(seed) {}
  Index between(Index low, Index high) {
    return std::uniform_int_distribution<Index>(low, high)(engine);
  }
  bool oneIn(Index count) { return between(1, count) == 1; }

private:
  std::mt19937 engine;
};

Step exchangeOf(int storage, std::array<Index, 2> below, std::array<Index, 2> above) {
  Step step;
  step.kind = Step::Kind::Reflect;
  UnaffectedCells unaffected{{storage, storage}};
  for (int d = 0; d < 2; ++d) {
    unaffected.toRead[d] = {below[d] > 0 ? owned.begin : -farAway,
                            above[d] > 0 ? owned.end : farAway};
    unaffected.toWrite[d] = below[d] + above[d] == 0
                                ? everywhere
                                : Interval{owned.begin + above[d], owned.end - below[d]};
  }
  step.unaffected = {unaffected};
  return step;
}

NestAccess accessOf(int storage, bool writes, Interval rows, Interval columns) {
  return {{storage, storage}, writes, 2, {{{0, rows}, {1, columns}}}};
}

Step nestOf(std::vector<NestAccess> accesses) {
  return {Step::Kind::Nest, {owned, owned, {0, 1}}, std::move(accesses), true, false, {}};
}

Step randomStep(Dice &dice) {
  const auto storage = [&] { return static_cast<int>(dice.between(0, storageCount - 1)); };
  const auto width = [&] { return dice.oneIn(3) ? 0 : dice.between(0, shadow); };
  if (dice.oneIn(3))
    return exchangeOf(storage(), {width(), width()}, {width(), width()});
  const auto reach = [&] { return Interval{-width(), width() + 1}; };
  const auto place = [&] {
    return Interval{0, 1}.shifted(dice.oneIn(6) ? dice.between(-1, 1) : 0);
  };
  Step step = nestOf({accessOf(storage(), false, reach(), reach()),
                      accessOf(storage(), false, place(), place()),
                      accessOf(storage(), true, place(), place())});
  step.leadsWithFirstAxis = !dice.oneIn(5);
  step.accumulates = dice.oneIn(6);
  for (int axis = 0; axis < 2; ++axis) {
    step.box[axis] = {dice.between(0, 2), owned.end - dice.between(0, 2)};
    if (!dice.oneIn(8))
      continue;
    // A boundary, with no loop along this axis.
    const Index index = dice.oneIn(2) ? owned.begin : owned.end - 1;
    step.box[axis] = {0, 1};
    for (NestAccess &access : step.accesses)
      access.dimensions[axis].offsets = access.dimensions[axis].offsets.shifted(index);
  }
  return step;
}

Model outcomeOf(const std::vector<Step> &steps, const std::vector<Action> &actions) {
  Model model(steps);
  for (const Action &action : actions)
    model.perform(action);
  return model;
}

bool keepsTheResult(const std::vector<Step> &steps, const std::vector<Action> &actions) {
  std::vector<Action> asWritten;
  asWritten.reserve(steps.size());
  for (const Step &step : steps)
    asWritten.push_back({step.kind == Step::Kind::Nest ? Action::Kind::Run : Action::Kind::Reflect,
                         static_cast<int>(asWritten.size()), step.box});
  return outcomeOf(steps, actions) == outcomeOf(steps, asWritten);
}

TEST(Tiling, GivesTheResultOfTheProgramsOrder) {
  for (unsigned seed = 0; seed < 400; ++seed) {
    Dice dice(seed);
    std::vector<Step> steps(dice.between(2, 6));
    for (Step &step : steps)
      step = randomStep(dice);
    const Tiling tiling{dice.between(0, 4), dice.oneIn(2) ? farAway : dice.between(1, 6),
                        dice.oneIn(2)};
    EXPECT_TRUE(keepsTheResult(steps, orderChain(steps, tiling))) << "seed " << seed;
  }
}

std::string rowsOf(const std::vector<Action> &actions) {
  static const std::array<std::string, 4> verbs = {"run", "exchange", "start", "wait"};
  std::string text;
  for (const auto &[kind, step, box] : actions) {
    text += verbs[static_cast<int>(kind)] + std::to_string(step);
    if (kind == Action::Kind::Run)
      text += "[" + std::to_string(box[0].begin) + "," + std::to_string(box[0].end) + ")";
    text += " ";
  }
  return text;
}

const Interval here{0, 1}, around{-1, 2};

TEST(Tiling, LagsEachNestByItsReachAndLeavesTheRimForLast) {
  const std::vector<Step> steps = {
      exchangeOf(0, {1, 0}, {1, 0}),
      nestOf({accessOf(0, false, around, here), accessOf(1, true, here, here)}),
      exchangeOf(1, {1, 0}, {1, 0}),
      nestOf({accessOf(1, false, around, here), accessOf(2, true, here, here)})};
  EXPECT_EQ(rowsOf(orderChain(steps, {5, farAway, false})),
            "exchange0 run1[0,5) run3[1,4) run1[5,10) run3[4,9) run1[10,14) run3[9,13) "
            "exchange2 run3[0,1) run3[13,14) ");
  EXPECT_EQ(rowsOf(orderChain(steps, {0, farAway, true})),
            "start0 run1[1,13) wait0 run1[0,1) run1[13,14) "
            "start2 run3[1,13) wait2 run3[0,1) run3[13,14) ");
}

/// The order of a nest, an exchange of what it wrote, `inRim` over `rows` and `columns`, and
/// `later`.
std::string orderAround(Step inRim, Interval rows, Interval columns, const Step &later) {
  inRim.box = {rows, columns, here};
  const std::vector<Step> steps = {nestOf({accessOf(0, true, here, here)}),
                                   exchangeOf(0, {1, 1}, {1, 1}), inRim, later};
  const std::vector<Action> actions = orderChain(steps, {7, farAway, false});
  EXPECT_TRUE(keepsTheResult(steps, actions));
  return rowsOf(actions);
}

const Step stencil = nestOf({accessOf(1, false, around, here), accessOf(2, true, here, here)});

TEST(Tiling, ARowThatWrapsRoundLeavesLaterNestsAnInterior) {
  const auto copyFrom = [](Index distance) {
    return nestOf(
        {accessOf(0, false, here.shifted(distance), here), accessOf(1, true, here, here)});
  };
  EXPECT_EQ(orderAround(copyFrom(-14), {13, 14}, owned, stencil),
            "run0[0,7) run3[0,7) run0[7,14) run3[7,12) exchange1 run2[13,14) run3[12,14) ");
  EXPECT_EQ(orderAround(copyFrom(14), {0, 1}, owned, stencil),
            "run0[0,7) run3[2,7) run0[7,14) run3[7,14) exchange1 run2[0,1) run3[0,2) ");
}

TEST(Tiling, APointSourceInTheRimLeavesLaterNestsTheLargerInterior) {
  const Step source = nestOf({accessOf(0, false, here, around), accessOf(1, true, here, here)});
  // A recurrence along each row cannot leave out a column, so it keeps the rows below the source.
  Step recurrence = stencil;
  recurrence.accesses.push_back(accessOf(2, false, here, here.shifted(-1)));
  EXPECT_EQ(orderAround(source, {9, 10}, {0, 1}, recurrence),
            "run0[0,7) run3[0,7) run0[7,14) run3[7,8) exchange1 run2[9,10) run3[8,14) ");
  // A stencil keeps all its rows, less the source's column.
  EXPECT_EQ(orderAround(source, {9, 10}, {0, 1}, stencil),
            "run0[0,7) run3[0,7) run0[7,14) run3[7,14) exchange1 run2[9,10) run3[0,14) ");
}

TEST(Tiling, AnotherViewOfAnExchangedArrayWaitsForTheExchange) {
  std::vector<Step> steps = {
      exchangeOf(0, {1, 0}, {1, 0}),
      nestOf({accessOf(0, false, here, here), accessOf(1, true, here, here)})};
  steps[1].accesses[0].storage.view = 2;
  EXPECT_EQ(rowsOf(orderChain(steps, {0, farAway, true})), "start0 wait0 run1[0,14) ");
}

TEST(Tiling, KeepsOverlappingViewsApart) {
  std::vector<Step> steps = {
      nestOf({accessOf(0, true, here, here)}),
      nestOf({accessOf(0, false, here, here), accessOf(1, true, here, here)})};
  steps[1].accesses[0].storage.view = 2;
  EXPECT_EQ(rowsOf(orderChain(steps, {7, farAway, false})),
            "run0[0,7) run0[7,14) run1[0,1) run1[1,8) run1[8,14) ");
}

} // namespace
} // namespace penumbra::runtime
