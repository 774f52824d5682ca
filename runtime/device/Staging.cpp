#include "runtime/device/Staging.h"

#include <cstring>

namespace penumbra::runtime {
namespace {

using Place = DeviceCopy::Place;

Place inScratch(Index offset) { return {0, offset}; }
Place inArray(int array) { return {array + 1, 0}; }

} // namespace

Index Staging::Direction::add(Part part, Region Piece::*inBuffer) {
  Index elements = 0;
  for (const Piece &piece : part.pieces)
    elements = std::max(elements, (piece.*inBuffer).hull().end);
  part.place = {bytes, bytes + elements * part.operation.targetSize};
  bytes = part.place.end;

  const auto inArray = inBuffer == &Piece::source ? &Piece::target : &Piece::source;
  run.reset();
  if (parts.empty() && part.operation.kind == ElementOperation::Kind::Assign &&
      isContiguous(sourcesOf(part.pieces)) && isContiguous(targetsOf(part.pieces)))
    run = (part.pieces.front().*inArray).offset * part.operation.targetSize;
  return parts.emplace_back(std::move(part)).place.begin;
}

Index Staging::addOutgoing(int array, Pieces pieces, Index elementSize) {
  return outgoing.add({array, std::move(pieces), ElementOperation::assign(elementSize), {}},
                      &Piece::target);
}

Index Staging::addIncoming(int array, Pieces pieces, ElementOperation operation) {
  return incoming.add({array, std::move(pieces), operation, {}}, &Piece::source);
}

void Staging::addLocal(int target, int source, const Pieces &pieces, ElementOperation operation) {
  (operation.kind == ElementOperation::Kind::Add ? afterUpload : beforeDownload)
      .add(pieces, operation, inArray(target), inArray(source));
  bytesWithin += elementCount(pieces) * operation.targetSize;
}

void Staging::addOverlapping(int target, int source, Pieces pieces, Index elementSize) {
  bytesWithin += elementCount(pieces) * elementSize;
  overlapping.push_back({target, source, std::move(pieces), elementSize});
}

void Staging::compile() {
  isCompiled = true;
  if (!outgoing.run) {
    for (const Part &part : outgoing.parts)
      beforeDownload.add(part.pieces, part.operation, inScratch(part.place.begin),
                         inArray(part.array));
    bytesToSend = outgoing.bytes;
  }
  for (const auto &[target, source, pieces, elementSize] : overlapping) {
    const ElementOperation assignment = ElementOperation::assign(elementSize);
    beforeDownload.add(withPacked(&Piece::target, pieces), assignment, inScratch(bytesToSend),
                       inArray(source));
    afterDownload.add(withPacked(&Piece::source, pieces), assignment, inArray(target),
                      inScratch(bytesToSend));
    bytesToSend += elementCount(pieces) * elementSize;
  }
  if (!incoming.run)
    for (const Part &part : incoming.parts)
      afterUpload.add(part.pieces, part.operation, inArray(part.array),
                      inScratch(part.place.begin));
}

const Staging::Arrays &Staging::withScratch(const Arrays &arrays, Index bytes) {
  addresses.assign(1, deviceScratch(device, bytes));
  addresses.insert(addresses.end(), arrays.begin(), arrays.end());
  return addresses;
}

void Staging::send(const Arrays &arrays, std::byte *buffer) {
  if (!isCompiled)
    compile();
  totals.launches += beforeDownload.run(device, withScratch(arrays, bytesToSend));
  const std::byte *start = outgoing.run ? arrays[outgoing.parts.front().array] : addresses.front();
  if (outgoing.bytes > 0 && start) {
    device.download(buffer, start + outgoing.run.value_or(0), outgoing.bytes);
    ++totals.transfers;
    totals.bytesToHost += outgoing.bytes;
  }
  totals.launches += afterDownload.run(device, addresses);
  for (const Part &part : outgoing.parts)
    if (!arrays[part.array])
      std::memset(buffer + part.place.begin, 0, part.place.size());
}

void Staging::receive(const Arrays &arrays, const std::byte *buffer) {
  if (!isCompiled)
    compile();
  withScratch(arrays, incoming.run ? 0 : incoming.bytes);
  std::byte *start = incoming.run ? arrays[incoming.parts.front().array] : addresses.front();
  if (incoming.bytes > 0 && start) {
    device.upload(start + incoming.run.value_or(0), buffer, incoming.bytes);
    ++totals.transfers;
    totals.bytesToDevice += incoming.bytes;
  }
  totals.launches += afterUpload.run(device, addresses);
}

} // namespace penumbra::runtime
