// An ordered, two-way stream of messages between two ranks, through memory that both can reach.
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
// Spills.   If the slot is not free (several calls are in flight) or not there (the greeting has
//           not come, or memory ran out), the stamp and payload go as an MPI message on the
//           channel's own tag. A receiver that misses its stamp looks there.
//
// Greeting. At first each end sends the other its tag and the location of its slots.
//
// Farewell. At last each end says that it has taken everything. Slots and tags are released when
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
class Medium {
public:
  virtual ~Medium() = default;

  /// For the peer's `connect`. 0 if this end could not make its slots.
  virtual std::uint64_t location() const = 0;
  /// Returns the slots that the peer writes, or null if there are none.
  virtual const std::byte *connect(std::uint64_t peerLocation) = 0;

  /// Where to write the payload for a slot; null if the slot cannot be reached.
  virtual std::byte *draft(int slot) = 0;
  /// Starts moving the payload into the slot, and returns whether that takes time.
  virtual bool deliver(int /*slot*/, Index /*bytes*/) { return false; }
  /// Stores the stamp, once the payload is in place.
  virtual void stamp(int slot, Stamp value) = 0;
  /// Called between seeing a stamp and reading what it announces.
  virtual void refresh() {}
  /// A hint that the slot is free, and is the next to be written.
  virtual void reclaim(int /*slot*/) {}
  /// Whether `draft` needs `connect`.
  virtual bool needsPeerToSend() const { return false; }
};

class Channel {
public:
  /// Greets the peer. `overlapping` says whether several calls may be in flight.
  Channel(int peer, std::unique_ptr<Medium> medium, Index incomingCapacity, bool overlapping);
  Channel(const Channel &) = delete;
  Channel &operator=(const Channel &) = delete;
  ~Channel();

  int peer() const { return ends->peer; }

  /// False while a message would spill only because the greeting has not come.
  bool canSendDirectly() { return greeted || !medium->needsPeerToSend() || receiveGreeting(); }

  /// A message is sent in three steps, so that several channels can deliver at once: fill what
  /// `draft` returns; `deliver`, which returns whether the payload is still under way; and
  /// `announce`, which returns the message's number.
  std::byte *draft(Index bytes);
  bool deliver();
  std::uint64_t announce();

  /// The payload of message `number`, or null until it has come and all before it were taken.
  const std::byte *peek(std::uint64_t number);
  /// After the payload has been read.
  void take();

  /// Releases the channels whose peers have said farewell. Returns whether none is left.
  static bool releaseClosed() { return closing.empty() || sweep(); }

private:
  struct Greeting {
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
    TagLease tags; ///< for spills, then for the farewell
    Greeting own, theirs;
    Request sentGreeting, awaitedGreeting, sentFarewell, awaitedFarewell;
    bool awaitsFarewell = false;
    std::deque<Spill> sentSpills;
    std::unique_ptr<Medium> medium;
  };

  static std::vector<std::unique_ptr<Ends>> &closing;
  static bool sweep();

  bool receiveGreeting();
  const std::byte *peekSpill(std::uint64_t number);
  void noteStamp(Stamp stamp);

  std::unique_ptr<Ends> ends;
  Medium *medium;
  SlotLayout incomingLayout;
  const std::byte *incoming = nullptr;
  bool greeted = false;
  bool expectsSpills;

  std::uint64_t sent = 0, taken = 0, takenByPeer = 0;
  std::array<std::uint64_t, 2> lastInSlot{};
  Index draftBytes = 0;
  bool draftSpills = false;

  Spill receivedSpill;
  bool peekedSpill = false;
};

} // namespace penumbra::runtime
