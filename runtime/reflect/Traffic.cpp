#include "runtime/reflect/Traffic.h"

#include <algorithm>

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

/// Moves one side of the pieces into a dense buffer.
void packSide(Pieces &pieces, Region Piece::*side) {
  Index filled = 0;
  for (Piece &piece : pieces) {
    piece.*side = (piece.*side).packedAt(filled);
    filled += (piece.*side).size();
  }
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

void Traffic::turnIntoSums(const std::vector<xmprt_type> &types) {
  Round &round = rounds.front();
  for (const ArrayPart &part : round.local)
    additions.push_back({part, types[part.target]});
  round.local.clear();
  for (PeerLink &link : round.links) {
    for (ArrayPart &part : link.sends)
      packSide(part.pieces, &Piece::target);
    for (ArrayPart &part : link.receives) {
      Addition addition{part, types[part.target]};
      packSide(addition.part.pieces, &Piece::source);
      packSide(part.pieces, &Piece::target);
      part.target = addition.part.source = static_cast<int>(types.size() + scratch.size());
      scratch.push_back(part.bytes());
      additions.push_back(std::move(addition));
    }
  }
}

} // namespace penumbra::runtime
