#include "runtime/gmove/RemoteAccess.h"

#include "runtime/onesided/Directory.h"

namespace penumbra::runtime {
namespace {

RemoteAddress remoteStorage(const MoveData &data, int rank) {
  const std::optional<RemoteAddress> address =
      data.remoteKey == 0 ? std::nullopt : findRemoteStorage(rank, data.remoteKey);
  if (!address)
    fail(nullptr,
         "'{}' is not remotely accessible on rank {}: that node must have allocated it as "
         "a global array before a barrier",
         data.remoteName, rank);
  return *address;
}

} // namespace

RemoteAccesses::RemoteAccesses(const MovePlan &plan, const MoveData &data, bool fills) {
  if (!(plan.gets.empty() && plan.puts.empty()) && !oneSided())
    fail(nullptr, "cannot reach '{}' outside the executing node set: {}", data.remoteName,
         whyNoOneSided());
  const ElementOperation &operation = data.operation;
  for (const auto &[peer, pieces] : plan.gets)
    gets.push_back(compile(peer, intoBuffer(pieces, fills), operation.sourceSize,
                           Copy::between(outOfBuffer(pieces, fills), operation)));
  for (const auto &[peer, pieces] : plan.puts)
    puts.push_back(compile(peer, withPacked(&Piece::source, pieces), operation.targetSize,
                           Copy::pack(pieces, operation)));
}

RemoteAccesses::Access RemoteAccesses::compile(int peer, const Pieces &remote, Index elementSize,
                                               Copy copy) {
  const Index offset = bytes;
  bytes += inCacheLines(elementCount(remote) * elementSize);
  return {peer, oneSided()->compile(remote, elementSize), offset, std::move(copy)};
}

void RemoteAccesses::start(const MoveData &data, std::byte *buffers) const {
  for (const Access &get : gets)
    get.remote->get(buffers + get.offset, get.peer, remoteStorage(data, get.peer));
  for (const Access &put : puts) {
    put.copy.run(buffers + put.offset, data.source);
    put.remote->put(put.peer, remoteStorage(data, put.peer), buffers + put.offset);
  }
}

void RemoteAccesses::finish(const MoveData &data, const std::byte *buffers) const {
  flush();
  for (const Access &get : gets)
    get.copy.run(data.target, buffers + get.offset);
}

void RemoteAccesses::flush() const {
  for (const auto *accesses : {&gets, &puts})
    for (const Access &access : *accesses)
      oneSided()->flush(access.peer);
}

} // namespace penumbra::runtime
