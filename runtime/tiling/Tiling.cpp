#include "runtime/tiling/Tiling.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace penumbra::runtime {
namespace {

constexpr Box wholeSpace{everywhere, everywhere, everywhere};
/// An exchange that is in flight is given a turn after each slab of the interior.
constexpr Index slabsToOverlap = 4, leastRowsToOverlap = 16;

bool isEmpty(const Box &box) {
  return std::any_of(box.begin(), box.end(), [](Interval along) { return along.empty(); });
}

Box intersection(Box a, const Box &b) {
  for (int axis = 0; axis < tileAxes; ++axis)
    a[axis] = a[axis].clippedTo(b[axis]);
  return a;
}

/// All of `x + y`, and all of `x - y`.
Interval sum(Interval x, Interval y) {
  return Interval{x.begin + y.begin, x.end + y.end - 1}.clippedTo(everywhere);
}
Interval difference(Interval x, Interval y) { return sum(x, {1 - y.end, 1 - y.begin}); }

/// A nest on its way through the scheduler.
struct Nest {
  int step = 0;
  /// An axis that it cannot be cut along has become a point.
  Box box{};
  std::vector<NestAccess> accesses;
  std::array<bool, tileAxes> isUncut{};
  bool keepsRowOrder = false;

  Box interior = wholeSpace; ///< unbounded on each side where it has no rim
  std::array<Index, tileAxes> lag{};

  Interval cells(const NestAccess::Dimension &along) const {
    return along.axis == noTileAxis ? along.offsets : sum(box[along.axis], along.offsets);
  }
};

/// If an iteration y of `first` and an iteration x of `second` may touch one cell by these two
/// accesses, a box that holds y - x.
std::optional<Box> distance(const Nest &first, const NestAccess &a, const Nest &second,
                            const NestAccess &b) {
  if (a.storage.memory != b.storage.memory || (!a.writes && !b.writes))
    return std::nullopt;
  Box apart;
  for (int axis = 0; axis < tileAxes; ++axis)
    apart[axis] = difference(first.box[axis], second.box[axis]);
  for (int d = 0; a.storage == b.storage && d < a.rank; ++d) {
    const NestAccess::Dimension &x = a.dimensions[d], &y = b.dimensions[d];
    if (first.cells(x).clippedTo(second.cells(y)).empty())
      return std::nullopt;
    if (x.axis == y.axis && x.axis != noTileAxis)
      apart[x.axis] = apart[x.axis].clippedTo(difference(y.offsets, x.offsets));
  }
  return isEmpty(apart) ? std::nullopt : std::optional(apart);
}

template <typename Visit>
void forEachDistance(const Nest &first, const Nest &second, Visit visit) {
  for (const NestAccess &a : first.accesses)
    for (const NestAccess &b : second.accesses)
      if (const std::optional<Box> apart = distance(first, a, second, b))
        visit(*apart);
}

/// Along an axis on which iterations depend on each other, only an ascending outermost loop can be
/// cut.
Nest nestOf(const Step &step, int position) {
  Nest nest{position, step.box, step.accesses};
  std::array<bool, tileAxes> carries{step.accumulates, step.accumulates, step.accumulates};
  forEachDistance(nest, nest, [&](const Box &apart) {
    for (int axis = 0; axis < tileAxes; ++axis)
      carries[axis] = carries[axis] || !(apart[axis] == Interval{0, 1});
  });
  nest.keepsRowOrder = carries[0] && step.leadsWithFirstAxis;
  for (int axis = nest.keepsRowOrder ? 1 : 0; axis < tileAxes; ++axis) {
    if (!carries[axis])
      continue;
    for (NestAccess &access : nest.accesses)
      for (NestAccess::Dimension &along : access.dimensions)
        along.offsets = along.axis == axis ? nest.cells(along) : along.offsets;
    nest.box[axis] = {0, 1};
    nest.isUncut[axis] = true;
  }
  return nest;
}

/// The x for which all of `x + offsets` is in `allowed`.
Interval shrunk(Interval allowed, Interval offsets) {
  return {allowed.begin <= -farAway ? -farAway : allowed.begin - offsets.begin,
          allowed.end >= farAway ? farAway : allowed.end - offsets.end + 1};
}

void keepClearOf(const UnaffectedCells &unaffected, Nest &nest) {
  for (const NestAccess &access : nest.accesses) {
    if (access.storage.memory != unaffected.storage.memory)
      continue;
    for (int d = 0; d < access.rank; ++d) {
      const NestAccess::Dimension &along = access.dimensions[d];
      const Interval safe =
          shrunk((access.writes ? unaffected.toWrite : unaffected.toRead)[d], along.offsets);
      if (!(access.storage == unaffected.storage) ||
          (along.axis == noTileAxis && !safe.contains(0)))
        nest.interior[0] = {};
      else if (along.axis != noTileAxis)
        nest.interior[along.axis] = nest.interior[along.axis].clippedTo(safe);
    }
  }
}

double volumeOf(const Box &box) {
  return static_cast<double>(box[0].size()) * static_cast<double>(box[1].size()) *
         static_cast<double>(box[2].size());
}

/// The interior that `nest` keeps on one side of the rows which depend on any of `late`.
Box besideRowsOf(const Nest &late, const Nest &nest) {
  Box interior = nest.interior;
  forEachDistance(late, nest, [&](const Box &apart) {
    const Interval rows = nest.box[0].clippedTo(interior[0]);
    const Interval dependent = difference(late.box[0], apart[0]);
    const Interval below{-farAway, dependent.begin}, above{dependent.end, farAway};
    interior[0] = interior[0].clippedTo(
        rows.clippedTo(below).size() > rows.clippedTo(above).size() ? below : above);
  });
  return interior;
}

/// Makes `nest` lag the earlier one, and leave to its rim what depends on the earlier one's rim.
void follow(const Nest &earlier, Nest &nest) {
  // Such as a row that wraps round, or a point source near an edge.
  const bool isAllRim = isEmpty(intersection(earlier.box, earlier.interior));
  const Box beside = isAllRim ? besideRowsOf(earlier, nest) : Box{};
  forEachDistance(earlier, nest, [&](const Box &apart) {
    for (int axis = 0; axis < tileAxes; ++axis) {
      nest.interior[axis] =
          nest.interior[axis].clippedTo(shrunk(earlier.interior[axis], apart[axis]));
      if (!isAllRim)
        nest.lag[axis] = std::max(nest.lag[axis], earlier.lag[axis] + apart[axis].end - 1);
    }
  });
  if (volumeOf(intersection(nest.box, beside)) > volumeOf(intersection(nest.box, nest.interior)))
    nest.interior = beside;
}

/// Orders the steps from `first` up to `end`.
class Scheduler {
public:
  Scheduler(const std::vector<Step> &steps, const Tiling &tiling, std::vector<Action> &actions)
      : steps(steps), tiling(tiling), actions(actions) {}

  void order(int first, int end) {
    // Of the leading exchanges, the last may stay in flight.
    int inFlight = -1;
    for (; first < end && steps[first].kind != Step::Kind::Nest; ++first)
      if (steps[first].kind == Step::Kind::Reflect) {
        wait(inFlight);
        inFlight = begin(first);
      }
    if (inFlight >= 0)
      unfinished.push_back(&steps[inFlight]);
    for (int step = first; step < end; ++step)
      add(step);
    runInteriors();
    wait(inFlight);
    auto nest = nests.begin();
    for (int step = first; step < end; ++step)
      if (steps[step].kind == Step::Kind::Reflect)
        wait(begin(step));
      else if (nest != nests.end() && nest->step == step)
        runRim(*nest++);
  }

private:
  /// Returns the step if it is still in flight, or -1.
  int begin(int step) {
    actions.push_back({tiling.overlaps ? Action::Kind::Start : Action::Kind::Reflect, step});
    return tiling.overlaps ? step : -1;
  }

  void wait(int step) {
    if (step >= 0)
      actions.push_back({Action::Kind::Wait, step});
  }

  void add(int step) {
    if (steps[step].kind == Step::Kind::Reflect)
      unfinished.push_back(&steps[step]);
    if (steps[step].kind != Step::Kind::Nest || isEmpty(steps[step].box))
      return;
    Nest nest = nestOf(steps[step], step);
    for (const Step *exchange : unfinished)
      for (const UnaffectedCells &unaffected : exchange->unaffected)
        keepClearOf(unaffected, nest);
    for (const Nest &earlier : nests)
      follow(earlier, nest);
    settleInterior(nest);
    nests.push_back(std::move(nest));
  }

  static void settleInterior(Nest &nest) {
    for (int axis = 0; axis < tileAxes; ++axis) {
      Interval &along = nest.interior[axis];
      along.begin = along.begin <= nest.box[axis].begin ? -farAway : along.begin;
      along.end = along.end >= nest.box[axis].end ? farAway : along.end;
    }
    // Its first rows must come first.
    if (nest.keepsRowOrder && nest.interior[0].begin > -farAway)
      nest.interior[0].begin = nest.box[0].end;
  }

  void run(const Nest &nest, Box piece) {
    if (isEmpty(piece))
      return;
    for (int axis = 0; axis < tileAxes; ++axis)
      piece[axis] = nest.isUncut[axis] ? steps[nest.step].box[axis] : piece[axis];
    actions.push_back({Action::Kind::Run, nest.step, piece});
  }

  void runInteriors() {
    std::array<Interval, 2> span{{{farAway, -farAway}, {farAway, -farAway}}};
    for (const Nest &nest : nests)
      if (const Box interior = intersection(nest.box, nest.interior); !isEmpty(interior))
        for (int axis = 0; axis < 2; ++axis)
          span[axis] = {std::min(span[axis].begin, interior[axis].begin + nest.lag[axis]),
                        std::max(span[axis].end, interior[axis].end + nest.lag[axis])};
    const Index height = tiling.height > 0 ? tiling.height
                         : tiling.overlaps
                             ? std::max(leastRowsToOverlap, ceilDiv(span[0].size(), slabsToOverlap))
                             : farAway;
    // Strips go outermost, so that the rows which a lag leaves behind are short and stay in cache.
    for (Index column = span[1].begin; column < span[1].end; column += tiling.width)
      for (Index row = nextRow(span[0].begin); row < span[0].end; row = nextRow(row + height))
        for (const Nest &nest : nests)
          run(nest, intersection(intersection(nest.box, nest.interior),
                                 {Interval{row, row + height}.shifted(-nest.lag[0]),
                                  Interval{column, column + tiling.width}.shifted(-nest.lag[1]),
                                  everywhere}));
  }

  /// The first time from `row` on at which any nest has work.
  Index nextRow(Index row) const {
    Index next = 2 * farAway;
    for (const Nest &nest : nests)
      if (const Interval rows = nest.box[0].shifted(nest.lag[0]); rows.end > row)
        next = std::min(next, std::max(row, rows.begin));
    return next;
  }

  /// Rows go in ascending order, for a nest that must keep that.
  void runRim(const Nest &nest) {
    const Box interior = intersection(nest.box, nest.interior);
    if (isEmpty(interior))
      return run(nest, nest.box);
    runRim(nest, interior, nest.box, 0);
  }

  void runRim(const Nest &nest, const Box &interior, Box box, int axis) {
    if (axis == tileAxes)
      return;
    const Interval whole = box[axis];
    box[axis] = {whole.begin, interior[axis].begin};
    run(nest, box);
    box[axis] = interior[axis];
    runRim(nest, interior, box, axis + 1);
    box[axis] = {interior[axis].end, whole.end};
    run(nest, box);
  }

  const std::vector<Step> &steps;
  const Tiling &tiling;
  std::vector<Action> &actions;
  std::vector<const Step *> unfinished; // the exchanges that end after the interiors
  std::vector<Nest> nests;
};

} // namespace

std::vector<Action> orderChain(const std::vector<Step> &steps, const Tiling &tiling) {
  std::vector<Action> actions;
  const int count = static_cast<int>(steps.size());
  // Without tiles, each exchange begins a part of its own.
  for (int first = 0, end = 1; first < count; ++end)
    if (end == count || (tiling.height == 0 && steps[end].kind == Step::Kind::Reflect))
      Scheduler(steps, tiling, actions).order(std::exchange(first, end), end);
  return actions;
}

} // namespace penumbra::runtime
