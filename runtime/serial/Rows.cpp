#include "runtime/serial/Rows.h"

namespace penumbra::runtime::serial {
namespace {

constexpr std::size_t mostParts = 12, mostAccesses = 4096;
/// Accesses of one array that are at most so many rows apart are described as one.
constexpr Index nearRows = 16;

/// In bytes for one ordinal; 0 if that is no whole number.
Index strideOf(const Motion &motion) {
  return motion.stride % motion.ordinals.step == 0 ? motion.stride / motion.ordinals.step : 0;
}

Interval hullOf(Interval a, Interval b) {
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}
Interval inUnits(Interval bytes, Index unit) {
  return {floorDiv(bytes.begin, unit), floorDiv(bytes.end - 1, unit) + 1};
}

/// Takes the loop's coordinate out of the address, as if the loop stood at 0.
void pinAtZero(Access &access, int loop) {
  access.address -= strideOf(access.motions[loop]) * access.motions[loop].ordinals.first;
  access.motions[loop] = {};
}

void addJoined(std::vector<NestAccess> &accesses, const NestAccess &next) {
  for (NestAccess &known : accesses) {
    NestAccess::Dimension &rows = known.dimensions[0], &columns = known.dimensions[1];
    const Interval joined = hullOf(rows.offsets, next.dimensions[0].offsets);
    if (known.storage == next.storage && known.writes == next.writes &&
        rows.axis == next.dimensions[0].axis &&
        joined.size() <= rows.offsets.size() + next.dimensions[0].offsets.size() + nearRows) {
      rows.offsets = joined;
      columns = columns.axis == next.dimensions[1].axis
                    ? NestAccess::Dimension{columns.axis,
                                            hullOf(columns.offsets, next.dimensions[1].offsets)}
                    : NestAccess::Dimension{noTileAxis, everywhere};
      return;
    }
  }
  accesses.push_back(next);
}

/// Makes fixed cells relative to the part's one coordinate, so that it can take its place among
/// tiles.
void anchor(QueuedCall::Part &part, int axis, int loop) {
  const auto write = std::find_if(part.accesses.begin(), part.accesses.end(),
                                  [](const NestAccess &access) { return access.writes; });
  if (loop >= 0 ? part.ordinals[loop].size() > 1
                : write == part.accesses.end() || write->dimensions[axis].offsets == everywhere)
    return;
  const Index at = loop >= 0 ? part.ordinals[loop].begin : write->dimensions[axis].offsets.begin;
  part.anchors[axis] = at;
  for (NestAccess &access : part.accesses)
    if (NestAccess::Dimension &along = access.dimensions[axis];
        along.axis == noTileAxis && !(along.offsets == everywhere))
      along = {axis, along.offsets.shifted(-at)};
}

/// The ordinals of the outermost loop at which some access starts or stops holding.
std::vector<Index> breaksIn(const Footprint &footprint, Interval range) {
  std::set<Index> breaks{range.begin, range.end};
  for (const Access &access : footprint.accesses)
    if (const Triplet &ordinals = access.motions[0].ordinals; ordinals.step == 1)
      for (const Index ordinal : {ordinals.first, ordinals.last() + 1})
        breaks.insert(std::clamp(ordinal, range.begin, range.end));
  return breaks.size() <= mostParts + 1 ? std::vector(breaks.begin(), breaks.end())
                                        : std::vector{range.begin, range.end};
}

/// The rows around `middle` that none of the runs touches.
Interval clearOf(const std::map<int, Runs> &runsByPeer, Interval allocation, Index rowBytes,
                 Index middle, Interval clear) {
  for (const auto &[peer, runs] : runsByPeer)
    for (const Interval run : runs) {
      if (run.clippedTo(allocation).empty())
        continue;
      const Interval rows = inUnits(run.clippedTo(allocation).shifted(-allocation.begin), rowBytes);
      if (rows.contains(middle))
        return {};
      clear = clear.clippedTo(rows.end <= middle ? Interval{rows.end, farAway}
                                                 : Interval{-farAway, rows.begin});
    }
  return clear;
}

} // namespace

Shapes::Shape Shapes::shapeOf(Interval allocation) const {
  const auto found = shapes.find(allocation.begin);
  return found != shapes.end() && found->second.size == allocation.size()
             ? found->second
             : Shape{allocation.size(), allocation.size(), allocation.size()};
}

bool Shapes::learnFrom(const Footprint &footprint, const Objects &objects) {
  bool hasChanged = false;
  for (const Access &access : footprint.accesses) {
    std::vector<Index> strides;
    for (const Motion &motion : access.motions)
      if (motion.ordinals.count > nearRows && strideOf(motion) > 0)
        strides.push_back(strideOf(motion));
    std::sort(strides.rbegin(), strides.rend());
    const Interval allocation = objects.allocationAt(access.address);
    if (strides.empty() || allocation.empty() || footprint.accesses.size() > mostAccesses)
      continue;
    const Shape old = shapeOf(allocation),
                next{allocation.size(), strides[0],
                     strides[std::min<std::size_t>(strides.size() - 1, 1)]};
    // A nest knows the shape better than a single loop, and one over each row better than one over
    // every other.
    const bool isNest = next.column < next.row, wasNest = old.column < old.row;
    if (old.row == allocation.size() || (isNest && !wasNest) ||
        (isNest &&
         ((next.row < old.row && next.row > old.column) ||
          (next.row == old.row && next.column < old.column && footprint.loopCount == 2))) ||
        (isNest && next.row > old.row && next.column >= old.row)) {
      shapes[allocation.begin] = next;
      hasChanged = true;
    }
  }
  return hasChanged;
}

QueuedCall Shapes::describe(const Footprint &footprint, const OrdinalBox &box,
                            const Transfers &transfers, const Objects &objects) const {
  QueuedCall call;
  if (footprint.accesses.size() > mostAccesses)
    return call;
  std::vector<Interval> allocations, used; // by view
  const auto viewAt = [&](Index address) -> std::optional<int> {
    const Interval allocation = objects.allocationAt(address);
    if (allocation.empty())
      return std::nullopt;
    const auto number =
        std::find(allocations.begin(), allocations.end(), allocation) - allocations.begin();
    if (number == static_cast<std::ptrdiff_t>(allocations.size())) {
      const Shape shape = shapeOf(allocation);
      allocations.push_back(allocation);
      used.emplace_back();
      call.views.push_back({bytesAt(objects.pointerTo(allocation.begin), allocation.size()),
                            0,
                            2,
                            {shape.row, shape.column}});
      call.largestBytes = std::max(call.largestBytes, allocation.size());
    }
    return static_cast<int>(number);
  };

  const Access *largest = nullptr;
  for (const Access &access : footprint.accesses)
    if (!largest ||
        std::pair(access.writes(), access.work()) > std::pair(largest->writes(), largest->work()))
      largest = &access;
  std::array<int, 2> loopAlong{-1, -1};
  for (int loop = 0; largest && loop < footprint.loopCount; ++loop) {
    const Shape shape = shapeOf(objects.allocationAt(largest->address));
    const Index stride = strideOf(largest->motions[loop]);
    const int axis = stride == shape.row ? 0 : stride == shape.column ? 1 : noTileAxis;
    if (axis != noTileAxis && loopAlong[axis] < 0)
      call.axes[loopAlong[axis] = loop] = axis;
  }

  const bool isEmpty =
      std::any_of(box.begin(), box.end(), [](Interval along) { return along.empty(); });
  const std::vector<Index> breaks = isEmpty ? std::vector<Index>() : breaksIn(footprint, box[0]);
  for (std::size_t k = 0; k + 1 < breaks.size(); ++k) {
    QueuedCall::Part &part = call.parts.emplace_back(
        QueuedCall::Part{{Interval{breaks[k], breaks[k + 1]}, box[1], box[2]}, {}});
    for (const Access &whole : footprint.accesses) {
      std::optional<Access> access =
          whole.kind == Access::Kind::ReadAbove ? std::nullopt : whole.within(part.ordinals);
      if (!access)
        continue;
      const Interval bytes = access->hull().clippedTo(access->limits);
      if (bytes.empty())
        continue;
      const std::optional<int> view = viewAt(bytes.begin);
      if (!view || bytes.end > allocations[*view].end)
        return {};
      used[*view] = bytes.size() > used[*view].size() ? bytes : used[*view];
      const Shape shape = shapeOf(allocations[*view]);
      const auto follows = [&](int axis, Index stride) {
        return loopAlong[axis] >= 0 && strideOf(access->motions[loopAlong[axis]]) == stride;
      };
      NestAccess described{{*view, *view}, access->writes(), 2};
      access->address -= allocations[*view].begin;
      const bool followsRows = follows(0, shape.row), followsColumns = follows(1, shape.column);
      if (followsRows)
        pinAtZero(*access, loopAlong[0]);
      const Interval rows = inUnits(access->hull(), shape.row);
      described.dimensions[0] = {followsRows ? 0 : noTileAxis, rows};
      described.dimensions[1] = {noTileAxis, everywhere};
      if (rows.size() == 1) {
        if (followsColumns)
          pinAtZero(*access, loopAlong[1]);
        described.dimensions[1] = {
            followsColumns ? 1 : noTileAxis,
            inUnits(access->hull().shifted(-rows.begin * shape.row), shape.column)};
      }
      addJoined(part.accesses, described);
    }
    for (int axis = 0; axis < 2; ++axis)
      anchor(part, axis, loopAlong[axis]);
  }

  std::set<int> exchanged;
  for (const auto *side : {&transfers.sends, &transfers.receives})
    for (const auto &[peer, runs] : *side)
      for (const Interval run : runs)
        if (const std::optional<int> view = viewAt(run.begin);
            view && run.end <= allocations[*view].end)
          exchanged.insert(*view);
        else
          return {};
  for (const int view : exchanged) {
    const Interval allocation = allocations[view];
    const Index rowBytes = shapeOf(allocation).row;
    const Index middle = (used[view].begin + used[view].size() / 2 - allocation.begin) / rowBytes;
    UnaffectedCells &cells = call.unaffected.emplace_back(UnaffectedCells{{view, view}});
    cells.toRead.fill(everywhere);
    cells.toWrite.fill(everywhere);
    cells.toRead[0] = clearOf(transfers.receives, allocation, rowBytes, middle, everywhere);
    cells.toWrite[0] = clearOf(transfers.sends, allocation, rowBytes, middle, cells.toRead[0]);
  }
  call.isQueueable = true;
  return call;
}

} // namespace penumbra::runtime::serial
