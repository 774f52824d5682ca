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

/// Of this node's storage that the plan writes, or reads.
CellRuns runsOf(const Plan &plan, bool isWritten) {
  CellRuns runs;
  const auto addAll = [&](const Pieces &pieces) {
    for (const Piece &piece : pieces) {
      const Region region = (isWritten ? piece.target : piece.source).merged();
      forEachRun(region.loops, 0, region.offset, [&](Interval run) { runs.push_back(run); });
    }
  };
  for (const Stage &stage : plan.stages) {
    addAll(stage.local);
    for (const Transfer &transfer : isWritten ? stage.receives : stage.sends)
      addAll(transfer.pieces);
  }
  return runs;
}

template <typename Visit>
void forEachCellOf(const CellRuns &runs, const Visit &visit) {
  for (const Interval run : runs)
    for (Index offset = run.begin; offset < run.end; ++offset)
      visit(offset);
}

} // namespace

Watch::Watch(const BoundArray &array)
    : layout(array.layout), nodes(array.nodes), node(array.node), elementSize(array.element.size),
      data(static_cast<std::byte *>(array.data)), allocatedName(array.name),
      section(layout.sectionOf(node)) {
  if (!layout.hasShadow())
    return;
  states = SparseArray<State>(section.size);
  inFlight = SparseArray<InFlight>(section.size);
  lastExchanges = SparseArray<Place>(section.size);
  truth = SparseArray<std::byte>(section.size * elementSize);
  delivered = SparseArray<std::byte>(section.size * elementSize);
  lastWrites = SparseArray<Place>(section.size);
  wholeShadow = runsOf(planWholeShadow(/*wraps=*/true), /*isWritten=*/true);
  innerShadow = runsOf(planWholeShadow(/*wraps=*/false), /*isWritten=*/true);
  for (const Interval run : wholeShadow)
    save(delivered, run);
}

Plan Watch::planWholeShadow(bool wraps) const {
  HaloWidths widths = declaredWidths(layout);
  for (int d = 0; d < layout.rank(); ++d)
    widths[d].periodic = wraps && !widths[d].full;
  return planReflect(layout, node, widths, Corners::Diagonal);
}

void Watch::save(SparseArray<std::byte> &copy, Interval run) {
  std::memcpy(&copy[run.begin * elementSize], data + run.begin * elementSize,
              run.size() * elementSize);
}

std::shared_ptr<const ExchangeCells> Watch::cellsOf(const HaloExtent &extent, bool reduces) {
  for (const std::shared_ptr<const ExchangeCells> &cells : exchanges)
    if (cells->extent == extent && cells->reduces == reduces)
      return cells;
  const Corners corners = extent.orthogonal ? Corners::Skipped : Corners::Diagonal;
  const Plan plan = reduces ? planReduceShadow(layout, node, extent.widths, corners)
                            : planReflect(layout, node, extent.widths, corners, extent.faces);
  return exchanges.emplace_back(std::make_shared<ExchangeCells>(
      ExchangeCells{extent, reduces, runsOf(plan, true), runsOf(plan, false)}));
}

void Watch::beginExchange(const Site *site, const ExchangeCells &cells) {
  const Place place = placeOf(site);
  ++pendingExchanges;
  isReducing |= cells.reduces;
  forEachCellOf(cells.written, [&](Index offset) { ++inFlight[offset].arriving; });
  forEachCellOf(cells.read, [&](Index offset) { ++inFlight[offset].leaving; });
  for (const CellRuns *runs : {&cells.written, &cells.read})
    forEachCellOf(*runs, [&](Index offset) { lastExchanges[offset] = place; });
}

void Watch::endExchange(const ExchangeCells &cells) {
  isReducing &= --pendingExchanges > 0;
  forEachCellOf(cells.written, [&](Index offset) { --inFlight[offset].arriving; });
  forEachCellOf(cells.read, [&](Index offset) { --inFlight[offset].leaving; });
}

void Watch::markFilled(const Site *site, const ExchangeCells &cells) {
  lastReflect = placeOf(site);
  for (int d = 0; d < section.rank; ++d) {
    const HaloWidth &width = cells.extent.widths[d];
    isPeriodicBelow[d] |= width.periodic && width.below > 0;
    isPeriodicAbove[d] |= width.periodic && width.above > 0;
    isPeriodic |= width.periodic;
  }
  for (const Interval run : cells.written) {
    save(truth, run);
    save(delivered, run);
    std::fill_n(&states[run.begin], run.size(), State::Filled);
    std::fill_n(&lastExchanges[run.begin], run.size(), Place{lastReflect});
  }
}

void Watch::markReduced() {
  isReduced = true;
  doubt->site = nullptr;
}

void Watch::addLearning(Traffic &traffic, int &nextAddress, const NodeSet &present,
                        bool wraps) const {
  const Plan plan = planWholeShadow(wraps);
  const auto add = [&](Index size) {
    traffic.add(plan, nodes, present, nextAddress, nextAddress + 1, size);
    nextAddress += 2;
  };
  add(elementSize);
  add(sizeof(Place));
  if (writeMoments)
    add(sizeof(Moment));
}

void Watch::listLearningAddresses(Addresses &addresses) const {
  addresses.insert(addresses.end(), {data, truth.bytes(), lastWrites.bytes(), lastWrites.bytes()});
  if (writeMoments)
    addresses.insert(addresses.end(), 2, writeMoments.bytes());
}

void Watch::endLearning() {
  knowsTruth = true;
  if (!std::exchange(hasOwnCells, false) || (programNeeds() & XMPRT_REDUCES_SHADOWS) != 0)
    return;
  // A cell that was computed here, with the owner's result, can go stale like one that was sent.
  for (const Interval all : innerShadow)
    for (Interval run{all.begin, all.begin}; run.end < all.end;) {
      run.begin = std::find(&states[run.end], &states[all.end], State::Own) - &states[0];
      run.end = std::find_if(&states[run.begin], &states[all.end],
                             [](State state) { return state != State::Own; }) -
                &states[0];
      adoptIfTrue(run);
    }
}

void Watch::adoptIfTrue(Interval run) {
  if (holds(truth, run.begin, 0, run.size() * elementSize)) {
    std::fill_n(&states[run.begin], run.size(), State::Filled);
    std::fill_n(&lastExchanges[run.begin], run.size(), 0);
    save(delivered, run);
  } else if (const Index middle = run.begin + run.size() / 2; run.size() > 1) {
    adoptIfTrue({run.begin, middle});
    adoptIfTrue({middle, run.end});
  }
}

void Watch::beginOrderedNest() {
  writeMoments = SparseArray<Moment>(section.size);
  readings = SparseArray<Reading>(section.size);
}

void Watch::endOrderedNest() {
  if (!isInOrderedNest())
    return;
  forEachCellOf(wholeShadow, [&](Index offset) {
    const Reading &read = readings[offset];
    if (read.site && writeMoments[offset].isSet && writeMoments[offset].order < read.moment.order &&
        states[offset] == State::Filled && !holds(truth, offset, read.offset, read.size) &&
        !isProgramsOwn(indicesAt(offset)))
      failStale(read.site, allocatedName.c_str(), offset);
  });
  writeMoments = {};
  readings = {};
}

} // namespace penumbra::runtime
