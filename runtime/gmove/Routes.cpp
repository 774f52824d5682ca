#include "runtime/gmove/Routes.h"

#include "runtime/datatype/RegionType.h"

#include <map>

namespace penumbra::runtime {
namespace {

constexpr Index cacheLine = 64;

/// A datatype saves a pass over the data, but MPI is slow to build one and to walk short runs.
constexpr Index shortestTypedRun = 512;
constexpr Index smallestTypedMessage = Index{256} << 10;

/// One get of a whole span beats a get per run, unless the span is mostly gaps.
constexpr Index sparsestSpanToGet = 8;

bool hasLongRuns(const Region &region, Index elementSize) {
  const std::vector<Loop> loops = region.merged().loops;
  const Index run = !loops.empty() && loops.back().stride == 1 ? loops.back().count : 1;
  return run * elementSize >= shortestTypedRun;
}

/// The same transfer, from a buffer that holds the source's storage from `start` on.
Pieces readingFrom(Index start, Pieces pieces) {
  for (Piece &piece : pieces)
    piece.source.offset -= start;
  return pieces;
}

} // namespace

MoveRoutes::MoveRoutes(const MovePlan &plan, ElementOperation operation, bool fills, bool bufferAll)
    : operation(operation) {
  const Pieces &own = plan.messages.local;
  if (!bufferAll || own.empty()) {
    local = Copy::between(own, operation);
  } else if (fills) {
    const Index offset = own.front().source.offset;
    saveLocal = Copy::pack({{{offset, {}}, {}}}, ElementOperation::assign(operation.sourceSize));
    local = Copy::between(readingFrom(offset, own), operation);
  } else {
    saveLocal = Copy::pack(own, ElementOperation::assign(operation.sourceSize));
    local = Copy::unpack(own, operation);
  }
  reserve(saveLocal.bytes());

  addSends(plan.messages.sends, fills, bufferAll);
  for (const Transfer &transfer : plan.messages.receives)
    addReceive(transfer, fills, bufferAll);
  for (const Transfer &transfer : plan.gets)
    addGet(transfer);
  for (const auto &[peer, pieces] : plan.puts)
    puts.push_back({peer, targetsOf(pieces), reserve(elementCount(pieces) * operation.targetSize),
                    Copy::pack(pieces, operation)});
}

Index MoveRoutes::reserve(Index bytes) {
  return std::exchange(scratchBytes, scratchBytes + ceilDiv(bytes, cacheLine) * cacheLine);
}

bool MoveRoutes::routeDirectly(const std::vector<Region> &regions, Message &message) const {
  const Index size = operation.sourceSize;
  if (isContiguous(regions)) {
    message.offset = regions.front().offset * size;
    return true;
  }
  if (message.bytes < smallestTypedMessage ||
      !std::all_of(
          regions.begin(), regions.end(),
          [&](const Region &region) { return hasLongRuns(region, size); }))
    return false;
  message.type = regionType(regions, size);
  return true;
}

void MoveRoutes::addSends(const std::vector<Transfer> &transfers, bool fills, bool bufferAll) {
  struct Buffer {
    std::vector<Region> regions;
    Index offset;
  };
  // Replicas of the target all get the same bytes, which are packed once.
  std::map<Index, Buffer> buffersByFirstElement;

  for (const Transfer &transfer : transfers) {
    const Index first = transfer.pieces.front().source.offset;
    const Pieces pieces = fills ? Pieces{{{first, {}}, {}}} : transfer.pieces;
    const std::vector<Region> regions = sourcesOf(pieces);
    Message &message = sends.emplace_back();
    message.peer = transfer.peer;
    message.bytes = elementCount(pieces) * operation.sourceSize;
    if (!bufferAll && routeDirectly(regions, message))
      continue;

    message.buffered = true;
    Buffer &buffer = buffersByFirstElement[first];
    if (buffer.regions != regions) {
      buffer = {regions, reserve(message.bytes)};
      message.copy = Copy::pack(pieces, ElementOperation::assign(operation.sourceSize));
    }
    message.offset = buffer.offset;
  }
}

void MoveRoutes::addReceive(const Transfer &transfer, bool fills, bool bufferAll) {
  const Pieces &pieces = transfer.pieces;
  Message &message = receives.emplace_back();
  message.peer = transfer.peer;
  message.bytes = (fills ? 1 : elementCount(pieces)) * operation.sourceSize;
  const bool needsCopy = bufferAll || fills || operation.kind != ElementOperation::Kind::Assign;
  if (!needsCopy && routeDirectly(targetsOf(pieces), message))
    return;

  message.buffered = true;
  message.offset = reserve(message.bytes);
  message.copy = fills ? Copy::between(readingFrom(pieces.front().source.offset, pieces), operation)
                       : Copy::unpack(pieces, operation);
}

void MoveRoutes::addGet(const Transfer &transfer) {
  const auto &[peer, pieces] = transfer;
  const Interval span = hullOf(sourcesOf(pieces));
  const Index count = elementCount(pieces);
  if (span.size() / sparsestSpanToGet <= count)
    gets.push_back({peer,
                    {{span.begin, {{span.size(), 1}}}},
                    reserve(span.size() * operation.sourceSize),
                    Copy::between(readingFrom(span.begin, pieces), operation)});
  else
    gets.push_back({peer, sourcesOf(pieces), reserve(count * operation.sourceSize),
                    Copy::unpack(pieces, operation)});
}

} // namespace penumbra::runtime
