#include "runtime/gmove/StagedPlan.h"

#include <map>
#include <utility>

namespace penumbra::runtime {
namespace {

/// Every list of pieces that has one end on this node.
std::vector<Pieces *> piecesOf(Pieces &local, std::vector<Transfer> &messages,
                               std::vector<Transfer> &accesses) {
  std::vector<Pieces *> lists;
  if (!local.empty())
    lists.push_back(&local);
  for (auto *transfers : {&messages, &accesses})
    for (Transfer &transfer : *transfers)
      lists.push_back(&transfer.pieces);
  return lists;
}

void stageSources(Staging &staging, const std::vector<Pieces *> &lists, Index size, bool fills) {
  // Replicas of the target all get the same elements, which come down once.
  std::map<Index, std::pair<std::vector<Region>, Index>> stagedByFirstElement;
  for (Pieces *pieces : lists) {
    const Index first = pieces->front().source.offset;
    const Pieces read = intoBuffer(*pieces, fills);
    auto &[regions, place] = stagedByFirstElement[first];
    if (regions != sourcesOf(read)) {
      regions = sourcesOf(read);
      place = staging.addOutgoing(StagedPlan::Source, read, size) / size;
    }
    *pieces = outOfBuffer(std::move(*pieces), fills);
    for (Piece &piece : *pieces)
      piece.source.offset += place;
  }
}

void stageTargets(Staging &staging, const std::vector<Pieces *> &lists, Index size, bool fills) {
  for (Pieces *pieces : lists) {
    const Pieces written = outOfBuffer(*pieces, fills);
    const Index place =
        staging.addIncoming(StagedPlan::Target, written, ElementOperation::assign(size)) / size;
    *pieces = intoBuffer(std::move(*pieces), fills);
    for (Piece &piece : *pieces)
      piece.target.offset += place;
  }
}

} // namespace

StagedPlan::StagedPlan(MovePlan whole, ElementOperation operation, bool fills, MoveDevices devices,
                       bool overlaps)
    : staging(*(devices.target ? devices.target : devices.source)), onHost(std::move(whole)) {
  Stage &messages = onHost.messages;
  // The kernel converts no types, so the host does.
  if (devices.target && devices.source && operation.kind == ElementOperation::Kind::Assign) {
    if (overlaps)
      staging.addOverlapping(Target, Source, std::exchange(messages.local, {}),
                             operation.sourceSize);
    else
      staging.addLocal(Target, Source, std::exchange(messages.local, {}), operation);
  }
  if (devices.source)
    stageSources(staging, piecesOf(messages.local, messages.sends, onHost.puts),
                 operation.sourceSize, fills);
  if (devices.target) {
    stageTargets(staging, piecesOf(messages.local, messages.receives, onHost.gets),
                 operation.targetSize, fills);
    puts = std::exchange(onHost.puts, {});
  }
  if (devices.source)
    gets = std::exchange(onHost.gets, {});
}

} // namespace penumbra::runtime
