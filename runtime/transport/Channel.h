// An ordered, two-way stream of messages between two ranks, through memory that both can reach.
// Halos, gmove and the blocking collectives all use it.
//
// Both ends send message 1, 2, 3, ..., and each sends its n-th before it takes the other's n-th.
// A sender never waits for the receiver.
//
// Slots.    Message n goes into slot n % 2 of its direction. The sender writes the payload and then
//           the slot's stamp, with release order; the receiver polls the stamp, with acquire order,
//           until it names n.
//
//             stamp = n << 16 | (n - the number of messages that the sender has taken)
//
// Reuse.    A slot is free once a stamp from the other end shows that its last message was taken.
//           With one call in flight that always holds: before it sends n + 2 a rank has taken the
//           peer's n + 1, which the peer sent after taking n. So a call costs one flag each way.
//
// Spills.   If the slot is not free (several calls are in flight) or not there (the handshake has
//           not come, or memory ran out), the stamp and payload go as an MPI message on the
//           channel's own tag. A receiver that misses its stamp looks there.
//
// Opening.  At first each end sends the other its tag and the location of its slots.
//
// Closing.  At last each end says that it has taken everything. Slots and tags are released when
//           the other end has said the same, which is not waited for before XMP ends.
#pragma once

#include "runtime/mapping/Index.h"
#include "runtime/transport/Messaging.h"

#include <cstddef>
#include <deque>
#include <memory>
#include <vector>

namespace penumbra::runtime {

using Stamp = std::uint64_t;

/// Two slots for one direction: a stamp and room for a payload in each.
struct SlotLayout {
  explicit SlotLayout(Index capacity);
  /// For messages that are mostly short, whatever the capacity: they start right after the stamp.
  static SlotLayout forShortMessages(Index capacity);

  Index stampAt(int slot) const { return slot * slotBytes; }
  Index payloadAt(int slot) const { return slot * slotBytes + payloadOffset; }
  Index room() const { return slotBytes - payloadOffset; }
  bool sharesStampLine() const { return payloadOffset == sizeof(Stamp); }
  Index bytes() const { return 2 * slotBytes; }

  Index payloadOffset, slotBytes;
};

inline Stamp loadStamp(const std::byte *place) {
  return __atomic_load_n(reinterpret_cast<const Stamp *>(place), __ATOMIC_ACQUIRE);
}

/// Where a channel's slots are, and how they are written.
class Slots {
public:
  virtual ~Slots() = default;

  /// For the peer's `connect`. 0 if this end could not make its slots.
  virtual std::uint64_t location() const = 0;
  /// Returns the slots that the peer writes, or null if there are none.
  virtual const std::byte *connect(std::uint64_t peerLocation) = 0;

  /// Where to write the payload for a slot; null if the slot cannot be reached.
  virtual std::byte *reserve(int slot) = 0;
  /// Starts moving the payload into the slot, and returns whether that takes time.
  virtual bool deliver(int /*slot*/, Index /*bytes*/) { return false; }
  /// Stores the stamp with release order, once the payload is in place.
  virtual void stamp(int slot, Stamp value) = 0;
  /// Called between seeing a stamp and reading what it announces.
  virtual void refresh() {}
  /// A hint that the slot is free, and is the next to be written.
  virtual void reclaim(int /*slot*/) {}
  /// Whether `reserve` needs `connect`.
  virtual bool needsPeerToSend() const { return false; }
};

class Channel {
public:
  /// Sends the handshake, which the peer's next new channel with the same `handshakeTag` receives.
  /// `overlapping` says whether several calls may be in flight.
  Channel(int peer, std::unique_ptr<Slots> slots, SlotLayout incoming, bool overlapping,
          MessageTag handshakeTag = ExchangeHandshakeTag);
  Channel(const Channel &) = delete;
  Channel &operator=(const Channel &) = delete;
  ~Channel();

  int peer() const { return ends->peer; }

  bool isConnected() { return connected || receiveHandshake(); }
  /// False while a message would spill only because the handshake has not come.
  bool canSendDirectly() { return !slots->needsPeerToSend() || isConnected(); }

  /// A message is sent in three steps, so that several channels can deliver at once: fill what
  /// `reserve` returns; `deliver`, which returns whether the payload is still under way; and
  /// `announce`, which returns the message's number.
  std::byte *reserve(Index bytes);
  bool deliver();
  std::uint64_t announce();

  /// The payload of message `number`, or null until it has come and all before it were taken.
  const std::byte *peek(std::uint64_t number);
  /// After the payload has been read.
  void take();

  /// Starts the service that keeps closed channels until their peers have closed them too.
  static void startClosedList();
  /// Releases those that both ends have closed. Returns whether none is left.
  static bool releaseClosed();

private:
  struct Handshake {
    std::uint64_t location = 0;
    std::int64_t tag = 0;
  };
  struct Spill {
    std::vector<std::byte> bytes; ///< the stamp, then the payload
    Request request;
  };
  /// What MPI or the peer may still use after the channel is gone.
  struct Ends {
    explicit Ends(int peer) : peer(peer), tags(peer) {}
    bool closed();

    int peer;
    TagLease tags; ///< for spills, then for the closing message
    Handshake own, theirs;
    Request sentHandshake, awaitedHandshake, sentClose, awaitedClose;
    bool awaitsClose = false;
    std::deque<Spill> sentSpills;
    std::unique_ptr<Slots> slots;
  };

  struct ClosedList;

  bool receiveHandshake();
  const std::byte *peekSpill(std::uint64_t number);
  void noteStamp(Stamp stamp);

  std::unique_ptr<Ends> ends;
  Slots *slots;
  SlotLayout incomingLayout;
  const std::byte *incoming = nullptr;
  bool connected = false;
  bool expectsSpills;

  std::uint64_t sent = 0, taken = 0, takenByPeer = 0;
  std::array<std::uint64_t, 2> lastInSlot{};
  Index reservedBytes = 0;
  bool reservedSpills = false;

  Spill receivedSpill;
  bool peekedSpill = false;
};

} // namespace penumbra::runtime
