#include "runtime/io/FileShare.h"

#include "runtime/copy/Copy.h"
#include "runtime/memory/Scratch.h"
#include "runtime/plan/MovePlan.h"

namespace penumbra::runtime {
namespace {

Region inBytes(Region region, Index elementSize) {
  region.offset *= elementSize;
  for (Loop &loop : region.loops)
    loop.stride *= elementSize;
  region.loops.push_back({elementSize, 1});
  return region.merged();
}

Index runLength(const Region &region) {
  return !region.loops.empty() && region.loops.back().stride == 1 ? region.loops.back().count : 1;
}

} // namespace

FileShare::FileShare(const ArraySection &section, Index elementSize)
    : elementSize(elementSize), allBytes(section.size() * elementSize) {
  if (allBytes == 0)
    return;
  const NodeSet self = NodeSet::strided(world().rank, 1);
  const ArraySection file = ArraySection::whole(Layout::replicated(section.lengths(), 1), {self});
  pieces = planMove({file, section, self}, world().rank).messages.local;
  for (const Piece &piece : pieces)
    offsets.push_back(inBytes(piece.source, elementSize));
}

Index FileShare::runCount() const {
  Index count = 0;
  for (const Region &region : offsets)
    count += region.size() / runLength(region);
  return count;
}

Index FileShare::positionAt(Index offset) const {
  Index count = 0;
  for (const Region &region : offsets)
    count += region.countBelow(offset);
  return count;
}

Index FileShare::offsetOf(Index position) const {
  Interval open{0, allBytes};
  while (!open.empty()) {
    const Index middle = open.begin + open.size() / 2;
    if (positionAt(middle + 1) > position)
      open.end = middle;
    else
      open.begin = middle + 1;
  }
  return open.begin;
}

void FileShare::forEachRun(std::byte *data, Interval positions, const RunTransfer &transfer) const {
  const Interval window{offsetOf(positions.begin), offsetOf(positions.end)};
  for (const Region &region : offsets) {
    const Index length = runLength(region), end = region.countBelow(window.end);
    for (Index k = region.countBelow(window.begin), bytes = 0; k < end; k += bytes) {
      const Index offset = region[k];
      bytes = std::min(length - k % length, end - k);
      transfer(data + (positionAt(offset) - positions.begin), {offset, offset + bytes});
    }
  }
}

void FileShare::readSieving(std::byte *data, Interval positions, const RunTransfer &read) const {
  constexpr Index pageBytes = 4096, windowBytes = Index{1} << 20;
  if (runCount() < 2 || allBytes / runCount() > pageBytes)
    return forEachRun(data, positions, read);
  std::vector<std::byte> window;
  for (Interval part = positions; part.begin < positions.end; part.begin = part.end) {
    const Index start = offsetOf(part.begin);
    part.end = std::min(positionAt(start + windowBytes), positions.end);
    const Index end = offsetOf(part.end - 1) + 1;
    window.resize(end - start);
    read(window.data(), {start, end});
    forEachRun(data + (part.begin - positions.begin), part, [&](std::byte *target, Interval run) {
      std::copy_n(&window[run.begin - start], run.size(), target);
    });
  }
}

void FileShare::withPacked(Flow flow, std::byte *storage,
                           const std::function<void(std::byte *)> &use) const {
  // The pieces of a cyclic array interleave, so they cannot just be packed one after the other.
  const auto place = [&](Index element) { return positionAt(element * elementSize) / elementSize; };
  Pieces copies = pieces;
  for (Piece &copy : copies) {
    Region &packed = copy.source;
    for (Loop &loop : packed.loops)
      loop.stride = place(packed.offset + loop.stride) - place(packed.offset);
    packed.offset = place(packed.offset);
  }
  if (copies.size() == 1 && copies[0].target.isContiguous())
    return use(storage + copies[0].target.offset * elementSize);

  const Scratch buffer(ownBytes());
  const auto assign = ElementOperation::assign(elementSize);
  if (flow == Flow::Write) {
    for (Piece &copy : copies)
      std::swap(copy.source, copy.target);
    Copy::between(copies, assign).run(buffer.data(), storage);
  }
  use(buffer.data());
  if (flow == Flow::Read)
    Copy::between(copies, assign).run(storage, buffer.data());
}

} // namespace penumbra::runtime
