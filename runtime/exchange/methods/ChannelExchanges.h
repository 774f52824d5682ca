// The two protocols that `shared` and `rdma` run over channels (see Channel.h).
//
// Mailbox: one message each way per call.
//
//   pack into my slot --stamp--> unpack from the peer's slot
//
// Direct, for blocking calls only: two messages each way per call.
//
//   1. "Ready; my arrays are at ..."   The peer may now touch my edges or my halo.
//   2. Copy between edge and halo, once the peer is ready too.
//   3. "Done."                         With the peer's, the program may go on.
//
// If either rank's arrays cannot be reached, as with a plain buffer, both learn it in step 1, and
// that link uses a mailbox in place of steps 2 and 3.
#pragma once

#include "runtime/exchange/methods/Method.h"
#include "runtime/transport/Channel.h"

namespace penumbra::runtime {

/// Sets `*route.obstacle` if the slots cannot be made.
using SlotsFactory = std::unique_ptr<Slots> (*)(const Route &route, int peer, SlotLayout outgoing,
                                                SlotLayout incoming);

std::unique_ptr<Exchange> makeMailboxExchange(const Route &route, SlotsFactory makeSlots);

/// Step 2 of the direct protocol on one link.
class DirectAccess {
public:
  virtual ~DirectAccess() = default;

  /// How many locations this end tells the peer, and how many it is told.
  virtual std::size_t offered() const = 0;
  virtual std::size_t needed() const = 0;
  /// Stores where the peer finds this end's arrays: 0 for one that it cannot reach.
  virtual void locate(const Addresses &arrays, std::uint64_t *locations) const = 0;
  /// Complete on return.
  virtual void move(const Addresses &arrays, const std::uint64_t *peerLocations) = 0;
};

using AccessFactory = std::unique_ptr<DirectAccess> (*)(const Route &route, const PeerLink &link);

/// With `Option::Barriers` step 3 is left out, since a barrier of all members follows.
std::unique_ptr<Exchange> makeDirectExchange(const Route &route, SlotsFactory makeSlots,
                                             AccessFactory makeAccess);

} // namespace penumbra::runtime
