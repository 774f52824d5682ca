// What a watch notes as exchanges begin and end, and as it learns what the owners hold.
#include "runtime/check/Watch.h"

#include "runtime/base/Runtime.h"

#include <cstring>
#include <utility>

namespace penumbra::runtime {
namespace {

/// Calls `visit(Interval)` for each contiguous run of the loops from `level` inwards.
template <typename Visit>
void forEachRun(const std::vector<Loop> &loops, std::size_t level, Index offset,
                const Visit &visit) {
  if (level == loops.size())
    visit(Interval{offset, offset + 1});
  else if (level + 1 == loops.size() && loops[level].stride == 1)
    visit(Interval{offset, offset + loops[level].count});
  else
    for (Index i = 0; i < loops[level].count; ++i)
      forEachRun(loops, level + 1, offset + i * loops[level].stride, visit);
}

/// Calls `visit(Interval)` for each run of this node's storage that the plan writes, or reads.
template <typename Visit>
void forEachRunOf(const Plan &plan, bool isWritten, const Visit &visit) {
  const auto visitAll = [&](const Pieces &pieces) {
    for (const Piece &piece : pieces) {
      const Region region = (isWritten ? piece.target : piece.source).merged();
      forEachRun(region.loops, 0, region.offset, visit);
    }
  };
  for (const Stage &stage : plan.stages) {
    visitAll(stage.local);
    for (const Transfer &transfer : isWritten ? stage.receives : stage.sends)
      visitAll(transfer.pieces);
  }
}

template <typename Visit>
void forEachCellOf(const Plan &plan, bool isWritten, const Visit &visit) {
  forEachRunOf(plan, isWritten, [&](Interval run) {
    for (Index offset = run.begin; offset < run.end; ++offset)
      visit(offset);
  });
}

} // namespace

Watch::Watch(const BoundArray &array)
    : layout(array.layout), nodes(array.nodes), node(array.node), elementSize(array.element.size),
      data(static_cast<std::byte *>(array.data)), allocatedName(array.name),
      section(layout.sectionOf(node)) {
  if (!layout.hasShadow())
    return;
  cells = SparseArray<Cell>(section.size);
  truth = SparseArray<std::byte>(section.size * elementSize);
  delivered = SparseArray<std::byte>(section.size * elementSize);
  lastWrites = SparseArray<Place>(section.size);
  HaloWidths widths = declaredWidths(layout);
  for (int d = 0; d < layout.rank(); ++d)
    widths[d].periodic = !widths[d].full;
  wholeShadow = planReflect(layout, node, widths, Corners::Diagonal);
  forEachRunOf(wholeShadow, true, [&](Interval run) { save(delivered, run); });
}

void Watch::save(SparseArray<std::byte> &copy, Interval run) {
  std::memcpy(&copy[run.begin * elementSize], data + run.begin * elementSize,
              run.size() * elementSize);
}

void Watch::beginExchange(const Site *site, const Plan &plan, bool reduces) {
  const Place place = placeOf(site);
  ++pendingExchanges;
  isReducing |= reduces;
  for (const bool isWritten : {true, false})
    forEachCellOf(plan, isWritten, [&](Index offset) {
      ++(isWritten ? cells[offset].arriving : cells[offset].leaving);
      cells[offset].exchange = place;
    });
}

void Watch::endExchange(const Plan &plan) {
  isReducing &= --pendingExchanges > 0;
  for (const bool isWritten : {true, false})
    forEachCellOf(plan, isWritten, [&](Index offset) {
      --(isWritten ? cells[offset].arriving : cells[offset].leaving);
    });
}

void Watch::markFilled(const Site *site, const Plan &plan, const HaloWidths &widths) {
  lastReflect = placeOf(site);
  for (int d = 0; d < section.rank; ++d) {
    isPeriodicBelow[d] |= widths[d].periodic && widths[d].below > 0;
    isPeriodicAbove[d] |= widths[d].periodic && widths[d].above > 0;
  }
  forEachRunOf(plan, true, [&](Interval run) {
    save(truth, run);
    save(delivered, run);
    for (Index offset = run.begin; offset < run.end; ++offset) {
      cells[offset].state = State::Filled;
      cells[offset].exchange = lastReflect;
    }
  });
}

void Watch::markReduced() {
  isReduced = true;
  doubt->site = nullptr;
}

void Watch::addLearning(Traffic &traffic, Addresses &addresses, const NodeSet &present,
                        bool isOrdered) {
  const auto add = [&](std::byte *source, std::byte *target, Index size) {
    const int first = static_cast<int>(addresses.size());
    addresses.insert(addresses.end(), {source, target});
    traffic.add(wholeShadow, nodes, present, first, first + 1, size);
  };
  add(data, truth.bytes(), elementSize);
  add(lastWrites.bytes(), lastWrites.bytes(), sizeof(Place));
  if (isOrdered && writeMoments)
    add(writeMoments.bytes(), writeMoments.bytes(), sizeof(Moment));
}

void Watch::endLearning(bool isOrdered) {
  knowsTruth = true;
  // A cell that was computed here, with the owner's result, can go stale like one that was sent.
  if (std::exchange(hasOwnCells, false) && (programNeeds() & XMPRT_REDUCES_SHADOWS) == 0)
    forEachCellOf(wholeShadow, true, [&](Index offset) {
      if (cells[offset].state == State::Own && holds(truth, offset, 0, elementSize) &&
          !isBeyondEnds(indicesAt(offset))) {
        cells[offset].state = State::Filled;
        cells[offset].exchange = 0;
        save(delivered, {offset, offset + 1});
      }
    });
  if (!isOrdered)
    return;
  // An ordered nest comes here twice: before it, and after it.
  if (!writeMoments) {
    writeMoments = SparseArray<Moment>(section.size);
    readings = SparseArray<Reading>(section.size);
    return;
  }
  forEachCellOf(wholeShadow, true, [&](Index offset) {
    const Reading &read = readings[offset];
    if (read.site && writeMoments[offset].isSet && writeMoments[offset].order < read.moment.order &&
        cells[offset].state == State::Filled && !holds(truth, offset, read.offset, read.size) &&
        !isProgramsOwn(indicesAt(offset)))
      failStale(read.site, allocatedName.c_str(), offset);
  });
  writeMoments = {};
  readings = {};
}

} // namespace penumbra::runtime
