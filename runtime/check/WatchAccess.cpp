// How a watch judges one access, and what it says of a wrong one.
#include "runtime/base/Runtime.h"
#include "runtime/check/Watch.h"

#include <cstring>
#include <map>
#include <mutex>

namespace penumbra::runtime {
namespace {

constexpr unsigned lineBits = 20;

std::mutex &mutex = *new std::mutex;
std::map<Place, const char *> &filesByHash = *new std::map<Place, const char *>;

std::string describePlace(Place place) {
  const std::lock_guard lock(mutex);
  const auto file = filesByHash.find(place >> lineBits);
  return fmt::format("{}:{}", file == filesByHash.end() ? "another file" : file->second,
                     place & ((1U << lineBits) - 1));
}

Index positionIn(const Stripes &stored, Index index) {
  return stored.isInterval() ? index - stored.hull().begin : stored.countBelow(index);
}

const char *nameOf(const xmprt_access &access) { return access.field.array->object.name; }

const char *verbOf(const xmprt_access &access) {
  return (access.flags & XMPRT_WRITES) != 0 ? "write to" : "read of";
}

} // namespace

Place placeOf(const Site *site) {
  thread_local std::pair<const char *, Place> last;
  if (last.first != site->file) {
    last = {site->file, static_cast<Place>(std::hash<std::string_view>()(site->file)) >> lineBits};
    const std::lock_guard lock(mutex);
    filesByHash[last.second] = site->file;
  }
  return last.second << lineBits | (site->line & ((1U << lineBits) - 1));
}

// ---- Messages ----

std::string Watch::describe(const char *name, const Indices &indices) const {
  std::string text = name;
  for (int d = 0; d < section.rank; ++d)
    text += fmt::format("[{}]", indices[d]);
  return text;
}

std::string Watch::describeOwned() const {
  if (section.ownedCount() == 0)
    return "it owns no element";
  std::string text = "it owns ";
  for (int d = 0; d < section.rank; ++d) {
    const Stripes &owned = section.owned[d];
    text += fmt::format(
        "[{}..{}{}]", owned.hull().begin, owned.hull().end - 1,
        owned.isInterval() ? "" : fmt::format(", {} in every {}", owned.width(), owned.period()));
  }
  return text;
}

Watch::Indices Watch::indicesAt(Index offset) const {
  Indices indices{};
  for (int d = 0; d < section.rank; ++d)
    indices[d] = section.stored[d][offset / section.strides[d] % section.stored[d].size()];
  return indices;
}

void Watch::failPending(const xmprt_access &access, const Indices &indices, Index offset) const {
  fail(access.site, "{} {} before wait_async: the directive at {} is still {} it", verbOf(access),
       describe(nameOf(access), indices), describePlace(lastExchanges[offset]),
       inFlight[offset].arriving > 0 ? "writing" : "reading");
}

void Watch::failStale(const Site *site, const char *name, Index offset) const {
  fail(site, "read of the stale shadow cell {}: {}, and its owner has written a new value {}",
       describe(name, indicesAt(offset)),
       lastExchanges[offset] != 0
           ? "the last reflect was at " + describePlace(lastExchanges[offset])
           : "this node computed it itself",
       lastWrites[offset] != 0 ? "at " + describePlace(lastWrites[offset])
                               : "through a pointer or a directive");
}

// ---- Accesses ----

/// Of a dimension in one block: the owned indices that, for a write, no other cell mirrors.
Interval Watch::quietIndices(int dimension, bool writes) const {
  const Interval owned = section.owned[dimension].hull();
  const Shadow &shadow = layout.dimension(dimension).shadow;
  if (!writes)
    return owned;
  return shadow.full ? Interval() : Interval{owned.begin + shadow.above, owned.end - shadow.below};
}

bool Watch::isQuiet(int dimension, Interval indices, bool writes) const {
  const Stripes &owned = section.owned[dimension];
  const Interval quiet = quietIndices(dimension, writes);
  return indices.begin >= quiet.begin && indices.end <= quiet.end &&
         (owned.isInterval() || (indices.size() == 1 && owned.contains(indices.begin)));
}

bool Watch::isBeyondEnds(const Indices &indices) const {
  for (int d = 0; d < section.rank; ++d)
    if (indices[d] < 0 || indices[d] >= layout.dimension(d).extent)
      return true;
  return false;
}

/// Beyond an end that no reflect has wrapped round.
bool Watch::isProgramsOwn(const Indices &indices) const {
  for (int d = 0; d < section.rank; ++d)
    if ((indices[d] < 0 && !isPeriodicBelow[d]) ||
        (indices[d] >= layout.dimension(d).extent && !isPeriodicAbove[d]))
      return true;
  return false;
}

bool Watch::holds(const SparseArray<std::byte> &copy, Index offset, Index from, Index size) const {
  const Index start = offset * elementSize + from;
  return size == 8 ? std::memcmp(data + start, &copy[start], 8) == 0
                   : std::memcmp(data + start, &copy[start], size) == 0;
}

Index Watch::access(const xmprt_access &access, const NestState &nest, const Index *first,
                    int dimension, Index count, Index step) {
  const bool writes = (access.flags & XMPRT_WRITES) != 0;
  Indices indices{};
  Index base = 0;
  bool areOthersQuiet = true, areOthersOwned = true, areOthersStored = true;
  for (int d = 0; d < section.rank; ++d) {
    indices[d] = first[d];
    if (d == dimension)
      continue;
    const bool quiet = isQuiet(d, {first[d], first[d] + 1}, writes);
    areOthersQuiet &= quiet;
    areOthersOwned &= quiet || section.owned[d].contains(first[d]);
    areOthersStored &= quiet || section.stored[d].contains(first[d]);
    base += positionIn(section.stored[d], first[d]) * section.strides[d];
  }
  const Stripes &owned = section.owned[dimension], &stored = section.stored[dimension];
  const Index stride = section.strides[dimension];
  const Triplet run{first[dimension], count, step};
  const bool isQuietRun =
      areOthersQuiet && pendingExchanges == 0 && isQuiet(dimension, run.hull(), writes);
  const bool readsOwnedRun =
      !writes && areOthersOwned && !isReducing && isQuiet(dimension, run.hull(), false);
  for (Index k = 0; k < count && !isQuietRun && !readsOwnedRun; ++k) {
    const Index index = indices[dimension] = run[k];
    if (!areOthersStored || !stored.contains(index))
      fail(access.site, "{} {}, which this node does not store: {}", verbOf(access),
           describe(nameOf(access), indices), describeOwned());
    const Index offset = base + positionIn(stored, index) * stride;
    if (areOthersOwned && owned.contains(index)) {
      accessOwned(access, nest, indices, offset);
      continue;
    }
    if (inFlight[offset].arriving > 0 || (writes && inFlight[offset].leaving > 0))
      failPending(access, indices, offset);
    if ((access.flags & XMPRT_READS) != 0)
      readShadow(access, nest, offset);
    if (writes)
      writeShadow(access, nest, offset);
  }
  return base + positionIn(stored, first[dimension]) * stride;
}

std::optional<EdgeCells> Watch::edgeOf(const IndexBox &box, bool writes) const {
  bool isAllQuiet = true;
  for (int d = 0; d < box.rank; ++d) {
    const Interval hull = box.indices[d].hull();
    if (!section.owned[d].isInterval() || !(hull.clippedTo(section.stored[d].hull()) == hull))
      return std::nullopt;
    isAllQuiet &= isQuiet(d, hull, writes);
  }
  EdgeCells edge;
  if (isAllQuiet)
    return edge;
  const int last = box.rank - 1;
  const Triplet &row = box.indices[last];
  const Interval quietInRow = row.ordinalsIn(quietIndices(last, writes));
  box.forEachRow([&](const Indices &first) {
    bool isRowQuiet = !quietInRow.empty(), isRowOwned = true;
    for (int d = 0; d < last; ++d) {
      isRowQuiet &= quietIndices(d, writes).contains(first[d]);
      isRowOwned &= section.owned[d].contains(first[d]);
    }
    const Index start = section.offsetOf(first);
    const auto add = [&](Interval ordinals) {
      for (Index k = ordinals.begin; k < ordinals.end; ++k) {
        const Index offset = start + k * row.step;
        CellRuns &runs =
            isRowOwned && section.owned[last].contains(row[k]) ? edge.mirrored : edge.shadow;
        if (runs.empty() || runs.back().end != offset)
          runs.push_back({offset, offset});
        ++runs.back().end;
      }
    };
    add({0, isRowQuiet ? quietInRow.begin : 0});
    add({isRowQuiet ? quietInRow.end : 0, row.count});
  });
  return edge;
}

bool Watch::isSurelyFresh(Interval run) const {
  return !std::memchr(&states[run.begin], static_cast<int>(State::Unfilled), run.size()) &&
         holds(truth, run.begin, 0, run.size() * elementSize);
}

void Watch::accessEdge(const xmprt_access &access, const NestState &nest, const EdgeCells &edge) {
  const bool reads = (access.flags & XMPRT_READS) != 0, writes = (access.flags & XMPRT_WRITES) != 0;
  for (const Interval run : edge.shadow) {
    if (reads && (nest.moment || !isSurelyFresh(run)))
      for (Index offset = run.begin; offset < run.end; ++offset)
        readShadow(access, nest, offset);
    if (writes && nest.mayWriteShadow)
      std::fill_n(&states[run.begin], run.size(), State::Own);
    else if (writes)
      for (Index offset = run.begin; offset < run.end; ++offset)
        writeShadow(access, nest, offset);
  }
  if (writes && !edge.shadow.empty())
    hasOwnCells = true;
  const Place place = writes ? placeOf(access.site) : 0;
  for (const Interval run : edge.mirrored) {
    std::fill_n(&lastWrites[run.begin], run.size(), place);
    if (nest.moment && writeMoments)
      std::fill_n(&writeMoments[run.begin], run.size(), *nest.moment);
  }
}

void Watch::accessOwned(const xmprt_access &access, const NestState &nest, const Indices &indices,
                        Index offset) {
  const bool writes = (access.flags & XMPRT_WRITES) != 0;
  if (!hasShadow())
    return;
  if (pendingExchanges > 0 &&
      (inFlight[offset].arriving > 0 || (writes && inFlight[offset].leaving > 0)))
    failPending(access, indices, offset);
  if (writes)
    lastWrites[offset] = placeOf(access.site);
  if (writes && nest.moment && writeMoments)
    writeMoments[offset] = *nest.moment;
}

void Watch::readShadow(const xmprt_access &access, const NestState &nest, Index offset) {
  if (nest.mayReadStale)
    return;
  const State state = states[offset];
  if (nest.moment && readings &&
      (!readings[offset].site || readings[offset].moment.order < nest.moment->order))
    readings[offset] = {*nest.moment, access.site, access.offset, access.size};
  const bool isTrue = holds(truth, offset, access.offset, access.size);
  if ((state == State::Filled && isTrue) || state == State::Own)
    return;
  const Indices indices = indicesAt(offset);
  if (isProgramsOwn(indices) || !holds(delivered, offset, access.offset, access.size))
    return;
  // What is added to a cell before a reduce_shadow is the program's own, and so is the zero under
  // it.
  const bool mayBeSum =
      (programNeeds() & XMPRT_REDUCES_SHADOWS) != 0 && (access.flags & XMPRT_WRITES) != 0;
  if (mayBeSum)
    return;
  if (state == State::Filled)
    failStale(access.site, nameOf(access), offset);
  if ((access.flags & XMPRT_HAS_ALIASES) == 0 || (knowsTruth && !isTrue))
    fail(access.site, "read of the shadow cell {}, which no reflect has filled{}{}",
         describe(nameOf(access), indices),
         lastReflect != 0 ? "; the last reflect, at " + describePlace(lastReflect) + ", left it out"
                          : "",
         lastWrites[offset] != 0 ? "; its owner wrote it at " + describePlace(lastWrites[offset])
                                 : "");
}

void Watch::writeShadow(const xmprt_access &access, const NestState &nest, Index offset) {
  states[offset] = State::Own;
  hasOwnCells = true;
  if (nest.mayWriteShadow || isReduced || doubt->site)
    return;
  const Indices indices = indicesAt(offset);
  if (isBeyondEnds(indices))
    return;
  const std::string message = fmt::format(
      "write to {}, which this node does not own, and no expand, margin or reduce_shadow "
      "explains it: {}",
      describe(nameOf(access), indices), describeOwned());
  if ((programNeeds() & XMPRT_REDUCES_SHADOWS) == 0)
    failWith(access.site, message);
  raiseDoubt(access.site, message);
}

} // namespace penumbra::runtime
