// Everything that one rank moves for one directive: the plans of all its arrays, joined by peer.
//
// Plain values without addresses or MPI. An array is named by its position in the list of addresses
// that each call supplies. The two ends of a link list the same parts in the same order.
#pragma once

#include "runtime/base/NodeSet.h"
#include "runtime/copy/Copy.h"
#include "runtime/plan/Plan.h"

#include <cstddef>
#include <vector>

namespace penumbra::runtime {

class Staging;

/// The start of each array's storage, for one call.
using Addresses = std::vector<std::byte *>;

/// One array's share of a transfer. Of `source` and `target`, only those on this rank count.
struct ArrayPart {
  int source = 0, target = 0;
  Index elementSize = 1;
  Pieces pieces;

  Index bytes() const { return elementCount(pieces) * elementSize; }
};

using ArrayParts = std::vector<ArrayPart>;

Index bytesOf(const ArrayParts &parts);

/// Whether a piece is contiguous at both ends, and so long that packing it costs more than a
/// message.
bool isWorthOwnMessage(const Piece &piece, Index elementSize);

/// Up to about this size, MPI sends over TCP without first asking the receiver.
constexpr Index eagerMessageBytes = Index{60} << 10;

/// What passes between this rank and one other. One direction may be empty.
struct PeerLink {
  int peer = 0; ///< a rank of the entire node set
  ArrayParts sends, receives;
};

/// Transfers that may all run at once.
struct Round {
  std::vector<PeerLink> links; ///< by ascending peer
  ArrayParts local;
};

/// A copy within this rank, made once everything has arrived.
struct FinalCopy {
  ArrayPart part;
  ElementOperation operation;
};

struct Traffic {
  std::vector<Round> rounds{1};
  /// Buffers that each call needs, in bytes. Their addresses follow those of the arrays.
  std::vector<Index> scratch;
  std::vector<FinalCopy> finalCopies; ///< in the order in which they must run

  /// Adds a plan whose peer n is rank `nodes[n]`, leaving out the peers that are not `present`.
  void add(const Plan &plan, const NodeSet &nodes, const NodeSet &present, int source, int target,
           Index elementSize);

  /// Makes a single round write its targets only at its end, with `operations[array]`. Incoming
  /// elements land in scratch buffers, and go on from there in an order that no method can
  /// influence: this rank's own first, then by ascending peer. With `savesLocal` this rank's own go
  /// through a buffer too, so that sources and targets may overlap. With `fills` every part has one
  /// source element, and only that travels.
  void deferWrites(const std::vector<ElementOperation> &operations, bool savesLocal, bool fills);

  /// For arrays on a device: hands all copying of a single round to `staging`. Each direction of a
  /// link becomes one run of bytes with an address of its own. Returns where each of those lies in
  /// a buffer that holds the outgoing bytes and then the incoming ones. Operations run
  /// in the order above.
  std::vector<Index> stageThrough(Staging &staging,
                                  const std::vector<ElementOperation> &operations);
};

} // namespace penumbra::runtime
