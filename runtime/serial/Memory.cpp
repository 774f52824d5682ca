#include "runtime/serial/Memory.h"

#include "runtime/base/World.h"
#include "runtime/collectives/Collectives.h"
#include "runtime/outside/Outside.h"
#include "runtime/tiling/Queue.h"
#include "xmprt/serial.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

namespace penumbra::runtime::serial {
namespace {

constexpr Index mebibyte = Index{1} << 20;
/// A probe fetches a cache line. A loop soon fetches whole strips.
constexpr Index leastFetchedBytes = 64, stripBytes = 2 * mebibyte;
constexpr int mostProbes = 8;
constexpr Index leastStreamedBytes = 64 * mebibyte;
constexpr std::size_t mostStrips = 12;
/// A loop that enters each strip more often than this is not streaming.
constexpr Index mostPasses = 6;

Index agreedHeapBytes() {
  Index bytes = Heap::reservableBytes();
  MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_INT64_T, MPI_MIN, world().communicator);
  return bytes;
}

Interval widenedTo(Interval bytes, Index unit) {
  return {floorDiv(bytes.begin, unit) * unit, ceilDiv(bytes.end, unit) * unit};
}

Index passesOver(Interval bytes) { return mostPasses * (bytes.size() / stripBytes + 2); }

void runQueueIfTouching(Interval bytes, bool writes) {
  if (xmprt_queue.is_pending != 0 && service<Queue>().storages.conflictsWith(bytes, writes))
    runQueue();
}

bool isMapped(Interval bytes) {
  static const Index page = sysconf(_SC_PAGESIZE);
  const Interval pages = widenedTo(bytes, page);
  return pages.begin > 0 && msync(reinterpret_cast<void *>(pages.begin), pages.size(), MS_ASYNC) ==
                                0; // NOLINT(performance-no-int-to-ptr)
}

} // namespace

Memory::Memory() : objects(agreedHeapBytes()), current(std::make_shared<Owners>(world().size)) {}

template <typename Change>
void Memory::edit(Change change) {
  OwnersEditor editor(*current);
  change(editor);
  current = std::make_shared<Owners>(editor.finish());
}

void Memory::updateWatch() const {
  xmprt_wants_small_work =
      current->hasStale() || (world().size == 1 && xmprt_queue.is_pending != 0) ? 1 : 0;
  xmprt_is_watching =
      current->hasStale() || !streams.empty() || xmprt_queue.is_pending != 0 ? 1 : 0;
}

void Memory::noteNest(const std::shared_ptr<const Owners> &after, bool hasWrittenChars) {
  current = after;
  writesText = writesText || hasWrittenChars;
  windows = {};
  fetchesSinceNest = 0;
  probes.clear();
  for (auto &[start, stream] : streams)
    stream.stripsLeft = passesOver(stream.bytes);
  updateWatch();
}

void Memory::fetch(const Runs &runs) {
  std::map<int, Runs> byOwner;
  for (const Interval run : runs)
    for (auto [holding, end] = current->within(run); holding != end; ++holding)
      if (current->isStale(*holding))
        byOwner[holding->owner].push_back(run.clippedTo(holding->bytes));
  if (byOwner.empty())
    return;
  runQueue();
  for (const auto &[owner, parts] : byOwner) {
    notePassed(hashCombine(parts.front().begin, parts.back().end));
    // Short runs travel together.
    for (auto first = parts.begin(), end = first; first != parts.end(); first = end) {
      Index bytes = (end++)->size();
      for (; end != parts.end() && bytes + end->size() <= stripBytes; ++end)
        bytes += end->size();
      if (end == first + 1) {
        broadcast(currentSite(), world().entire, owner, objects.pointerTo(first->begin), bytes);
        continue;
      }
      buffer.resize(bytes);
      std::byte *at = buffer.data();
      for (auto part = first; part != end && owner == world().rank; at += (part++)->size())
        std::memcpy(at, objects.pointerTo(part->begin), part->size());
      broadcast(currentSite(), world().entire, owner, buffer.data(), bytes);
      for (auto part = first; part != end && owner != world().rank; at += (part++)->size())
        std::memcpy(objects.pointerTo(part->begin), at, part->size());
    }
  }
  edit([&](OwnersEditor &editor) {
    for (const Interval run : runs)
      editor.shareWithAll(run);
  });
  ++fetchesSinceNest;
  updateWatch();
}

void Memory::fetchAll() {
  runQueue();
  fetch({{0, INT64_MAX}});
  // Code with no tests may store pointers anywhere.
  streams.clear();
  strips.clear();
  updateWatch();
}

// A statement may test several accesses before it makes any, so no test gives a strip back. The
// next turn of a loop does.
void Memory::retireStrips() {
  if (strips.size() > mostStrips)
    runQueue();
  while (strips.size() > mostStrips)
    retireStrip();
  xmprt_has_strips_to_retire = 0;
}

/// Bytes that no rank owns yet go to the rank whose block of the allocation they are in.
void Memory::retireStrip() {
  const Interval strip = strips.front();
  strips.pop_front();
  const Stream &stream = std::prev(streams.upper_bound(strip.begin))->second;
  if (stream.stripsWithPointers.count(strip.begin) != 0)
    return;
  const Index share = ceilDiv(stream.bytes.size(), world().size);
  edit([&](OwnersEditor &editor) {
    for (Index rank = (strip.begin - stream.bytes.begin) / share;
         stream.bytes.begin + rank * share < strip.end; ++rank)
      editor.withdraw(
          strip.clippedTo(Interval{0, share}.shifted(stream.bytes.begin + rank * share)),
          static_cast<int>(rank));
  });
  for (auto [holding, end] = current->within(strip); holding != end; ++holding)
    if (holding->owner != world().rank)
      objects.heap.dropPages(holding->bytes.clippedTo(strip).shifted(-Objects::startOf(0)));
  windows = {};
  probes.clear();
}

/// Returns the bytes that then need no test.
Interval Memory::enterStrips(Stream &stream, Interval bytes, int use) {
  const Interval wanted = widenedTo(bytes, stripBytes).clippedTo(stream.bytes);
  std::size_t entered = 0;
  for (Index at = widenedTo(wanted, stripBytes).begin; at < wanted.end; at += stripBytes) {
    const Interval strip = Interval{at, at + stripBytes}.clippedTo(wanted);
    if (use == XMPRT_STORES_POINTERS)
      stream.stripsWithPointers.insert(strip.begin);
    if (std::find(strips.begin(), strips.end(), strip) == strips.end()) {
      strips.push_back(strip);
      ++entered;
    }
  }
  stream.stripsLeft -= static_cast<Index>(entered);
  fetch({wanted});
  xmprt_has_strips_to_retire = strips.size() > mostStrips ? 1 : 0;
  return wanted;
}

// Ranks differ in their queues, and so in their windows. A visit that one rank's window spares it
// must therefore change nothing on the others.
void Memory::observeSlowly(Interval bytes, int use) {
  const KeptErrno kept;
  runQueueIfTouching(bytes, use != XMPRT_LOADS);
  const Objects::Object *object = objects.at(bytes.begin);
  Interval window = object ? object->bytes : objects.gapAround(bytes.begin);
  if (object) {
    const Interval common = bytes.clippedTo(object->bytes).shifted(object->shift());
    const auto next = streams.upper_bound(common.begin);
    Stream *stream = next != streams.begin() ? &std::prev(next)->second : nullptr;
    Interval safe{stream ? stream->bytes.end : INT64_MIN,
                  next != streams.end() ? next->first : INT64_MAX};
    const bool isStreamed = stream && stream->bytes.contains(common.begin);
    const bool isProbe = fetchesSinceNest < mostProbes && common.size() <= leastFetchedBytes &&
                         use != XMPRT_STORES_POINTERS;
    const bool wasProbed = std::any_of(probes.begin(), probes.end(), [&](Interval probe) {
      return probe.clippedTo(common) == common;
    });
    if (isStreamed && wasProbed && use != XMPRT_STORES_POINTERS) {
      safe = common;
    } else if (isStreamed && isProbe && current->hasStale(common)) {
      fetch({safe = probes.emplace_back(
                 widenedTo(common, leastFetchedBytes).clippedTo(stream->bytes))});
    } else if (isStreamed) {
      safe = enterStrips(*stream, common, use);
      if (stream->stripsLeft < 0) {
        fetch({safe = stream->bytes});
        stopStreaming(safe);
      }
    } else {
      const int growth = 2 * std::clamp(fetchesSinceNest - mostProbes, 0, 7);
      if (current->hasStale(common))
        fetch({widenedTo(common, leastFetchedBytes << growth).clippedTo(safe)});
      safe = safe.clippedTo(current->evenSpanAround(common.begin));
    }
    window = safe.clippedTo(window.shifted(object->shift())).shifted(-object->shift());
  }
  updateWatch();
  if (xmprt_queue.is_pending == 0)
    windows[use == XMPRT_STORES_POINTERS ? 1 : 0][nextWindow++ % windows[0].size()] = window;
}

Interval Memory::restOfAllocation(Index address) const {
  const Objects::Object *object = objects.at(address);
  const Interval allocation = object ? objects.allocationAt(address + object->shift()) : Interval{};
  return {address, allocation.empty() ? address + 1 : allocation.end - object->shift()};
}

bool Memory::prepare(Interval bytes, bool isSure) {
  runQueueIfTouching(bytes, /*writes=*/false);
  const Objects::Object *object = objects.at(bytes.begin);
  if (!object || bytes.end > object->bytes.end)
    return objects.overlapping(bytes).empty() && (isSure || isMapped(bytes));
  if (current->hasStale(bytes.shifted(object->shift())))
    fetch({bytes.shifted(object->shift())});
  return true;
}

void *Memory::allocate(Index size, Index alignment, bool isZeroed) {
  const std::optional<Index> offset = objects.heap.allocate(size, alignment, isZeroed);
  if (!offset)
    return nullptr;
  ++objects.generation;
  if (size >= leastStreamedBytes && world().size > 1) {
    const Interval bytes = Interval{0, size}.shifted(Objects::startOf(0) + *offset);
    streams[bytes.begin] = {bytes, passesOver(bytes), {}};
    windows = {};
    updateWatch();
  }
  return objects.heap.base() + *offset;
}

void Memory::stopStreaming(Interval common) {
  const auto isOfBlock = [&](Interval strip) { return common.contains(strip.begin); };
  if (streams.erase(common.begin) != 0)
    strips.erase(std::remove_if(strips.begin(), strips.end(), isOfBlock), strips.end());
}

void Memory::forget(Interval common) {
  if (const auto [first, end] = current->within(common); first != end)
    edit([&](OwnersEditor &editor) { editor.forget(common); });
  stopStreaming(common);
  undivided.erase(std::remove(undivided.begin(), undivided.end(), common), undivided.end());
  updateWatch();
}

void Memory::release(void *block) {
  const Index offset = static_cast<std::byte *>(block) - objects.heap.base();
  const Interval bytes = objects.heap.blockAt(offset);
  runQueueIfTouching(bytes.shifted(addressOf(objects.heap.base())), /*writes=*/true);
  if (!objects.heap.release(offset))
    fail(nullptr, "free() of a pointer that malloc has not given, or has taken back");
  ++objects.generation;
  if (current->size() > 0 || !streams.empty() || !undivided.empty())
    forget(bytes.shifted(Objects::startOf(0)));
}

void Memory::untrack(Index start) {
  runQueueIfTouching(restOfAllocation(start), /*writes=*/true);
  forget(objects.remove(start));
}

void Memory::neverDivide(Index address) {
  if (const Objects::Object *object = objects.at(address)) {
    undivided.push_back(objects.allocationAt(address + object->shift()));
    observe(undivided.back().shifted(-object->shift()), XMPRT_STORES_POINTERS);
    ++objects.generation;
  }
}

bool Memory::mayDivide(Interval common) const {
  return std::all_of(undivided.begin(), undivided.end(),
                     [&](Interval bytes) { return bytes.clippedTo(common).empty(); });
}

} // namespace penumbra::runtime::serial
