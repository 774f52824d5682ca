#include "runtime/exchange/Traffic.h"

#include "runtime/device/Staging.h"

#include <algorithm>
#include <utility>

namespace penumbra::runtime {
namespace {

PeerLink &linkTo(Round &round, int peer) {
  const auto place =
      std::partition_point(round.links.begin(), round.links.end(),
                           [peer](const PeerLink &link) { return link.peer < peer; });
  if (place != round.links.end() && place->peer == peer)
    return *place;
  return *round.links.insert(place, {peer, {}, {}});
}

} // namespace

Index bytesOf(const ArrayParts &parts) {
  Index bytes = 0;
  for (const ArrayPart &part : parts)
    bytes += part.bytes();
  return bytes;
}

bool isWorthOwnMessage(const Piece &piece, Index elementSize) {
  constexpr Index leastBytes = Index{16} << 10;
  return piece.source.size() * elementSize >= leastBytes && piece.source.isContiguous() &&
         piece.target.isContiguous();
}

void Traffic::add(const Plan &plan, const NodeSet &nodes, const NodeSet &present, int source,
                  int target, Index elementSize) {
  rounds.resize(std::max(rounds.size(), plan.stages.size()));
  for (std::size_t index = 0; index < plan.stages.size(); ++index) {
    const Stage &stage = plan.stages[index];
    Round &round = rounds[index];
    const auto addAll = [&](const std::vector<Transfer> &transfers,
                            ArrayParts PeerLink::*direction) {
      for (const Transfer &transfer : transfers)
        if (const int peer = nodes[transfer.peer]; present.contains(peer))
          (linkTo(round, peer).*direction)
              .push_back({source, target, elementSize, transfer.pieces});
    };
    addAll(stage.sends, &PeerLink::sends);
    addAll(stage.receives, &PeerLink::receives);
    if (!stage.local.empty())
      round.local.push_back({source, target, elementSize, stage.local});
  }
}

void Traffic::deferWrites(const std::vector<ElementOperation> &operations, bool savesLocal,
                          bool fills) {
  const auto throughBuffer = [&](ArrayPart &part) {
    const int buffer = static_cast<int>(operations.size() + scratch.size());
    finalCopies.push_back({{buffer, part.target, part.elementSize, outOfBuffer(part.pieces, fills)},
                           operations[part.target]});
    part.pieces = intoBuffer(std::move(part.pieces), fills);
    part.target = buffer;
    scratch.push_back(part.bytes());
  };
  Round &round = rounds.front();
  if (savesLocal)
    std::for_each(round.local.begin(), round.local.end(), throughBuffer);
  else
    for (const ArrayPart &part : std::exchange(round.local, {}))
      finalCopies.push_back({part, operations[part.target]});
  for (PeerLink &link : round.links) {
    for (ArrayPart &part : link.sends)
      part.pieces = intoBuffer(std::move(part.pieces), fills);
    std::for_each(link.receives.begin(), link.receives.end(), throughBuffer);
  }
}

std::vector<Index> Traffic::stageThrough(Staging &staging,
                                         const std::vector<ElementOperation> &operations) {
  std::vector<Index> places;
  const auto turnIntoRun = [&](ArrayParts &parts, Index place) {
    const int address = static_cast<int>(places.size());
    const Region run{0, {{bytesOf(parts), 1}}};
    if (!parts.empty())
      parts = {{address, address, 1, {{run, run}}}};
    places.push_back(place);
  };
  Round &round = rounds.front();
  for (const ArrayPart &part : std::exchange(round.local, {}))
    staging.addLocal(part.target, part.source, part.pieces, operations[part.target]);
  for (PeerLink &link : round.links) {
    const Index place = staging.outgoingBytes();
    for (const ArrayPart &part : link.sends)
      staging.addOutgoing(part.source, withPacked(&Piece::target, part.pieces), part.elementSize);
    turnIntoRun(link.sends, place);
  }
  for (PeerLink &link : round.links) {
    const Index place = staging.outgoingBytes() + staging.incomingBytes();
    for (const ArrayPart &part : link.receives)
      staging.addIncoming(part.target, withPacked(&Piece::source, part.pieces),
                          operations[part.target]);
    turnIntoRun(link.receives, place);
  }
  return places;
}

} // namespace penumbra::runtime
