#include "runtime/gmove/Routes.h"

#include <map>
#include <utility>

namespace penumbra::runtime {
namespace {

constexpr Index cacheLine = 64;

/// What a transfer reads: in a fill, one element, however many it writes.
Pieces piecesRead(const Pieces &pieces, bool fills) {
  if (!fills)
    return pieces;
  return {Piece{{pieces.front().source.offset, {}}, {}}};
}

/// From a buffer that holds piecesRead() to the targets.
Copy unpacking(Pieces pieces, ElementOperation operation, bool fills) {
  if (!fills)
    return Copy::unpack(pieces, operation);
  for (Piece &piece : pieces)
    piece.source.offset = 0;
  return Copy::between(pieces, operation);
}

} // namespace

MoveRoutes::MoveRoutes(const MovePlan &plan, ElementOperation operation, bool fills, bool bufferAll)
    : operation(operation) {
  const Pieces &own = plan.messages.local;
  if (!bufferAll || own.empty()) {
    local = Copy::between(own, operation);
  } else {
    saveLocal = Copy::pack(piecesRead(own, fills), ElementOperation::assign(operation.sourceSize));
    local = unpacking(own, operation, fills);
  }
  reserve(saveLocal.bytes());

  addSends(plan.messages.sends, fills, bufferAll);
  for (const Transfer &transfer : plan.messages.receives)
    addReceive(transfer, fills, bufferAll);
  for (const Transfer &transfer : plan.gets)
    addGet(transfer, fills);
  for (const Transfer &transfer : plan.puts)
    addPut(transfer);
}

Index MoveRoutes::reserve(Index bytes) {
  return std::exchange(scratchBytes, scratchBytes + ceilDiv(bytes, cacheLine) * cacheLine);
}

bool MoveRoutes::routeInPlace(const std::vector<Region> &regions, Message &message) const {
  if (!isContiguous(regions))
    return false;
  message.offset = regions.front().offset * operation.sourceSize;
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
    const Pieces pieces = piecesRead(transfer.pieces, fills);
    const std::vector<Region> regions = sourcesOf(pieces);
    Message &message = sends.emplace_back();
    message.peer = transfer.peer;
    message.bytes = elementCount(pieces) * operation.sourceSize;
    if (!bufferAll && routeInPlace(regions, message))
      continue;

    message.buffered = true;
    Buffer &buffer = buffersByFirstElement[regions.front().offset];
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
  if (!needsCopy && routeInPlace(targetsOf(pieces), message))
    return;

  message.buffered = true;
  message.offset = reserve(message.bytes);
  message.copy = unpacking(pieces, operation, fills);
}

void MoveRoutes::addGet(const Transfer &transfer, bool fills) {
  const Pieces fetched = withPacked(&Piece::target, piecesRead(transfer.pieces, fills));
  gets.push_back({transfer.peer, oneSided()->compile(fetched, operation.sourceSize),
                  reserve(elementCount(fetched) * operation.sourceSize),
                  unpacking(transfer.pieces, operation, fills)});
}

void MoveRoutes::addPut(const Transfer &transfer) {
  const Pieces stored = withPacked(&Piece::source, transfer.pieces);
  puts.push_back({transfer.peer, oneSided()->compile(stored, operation.targetSize),
                  reserve(elementCount(stored) * operation.targetSize),
                  Copy::pack(transfer.pieces, operation)});
}

} // namespace penumbra::runtime
