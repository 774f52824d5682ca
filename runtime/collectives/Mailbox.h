// Ordered letters between the ranks of one host, through shared memory.
//
// Each rank's block has, for every sender, a ring of slots and a count of the letters taken. It
// also has a few large buffers, for what this rank sends that does not fit a slot.
//
//   sender, letter n = 1, 2, ...                 receiver
//   ----------------------------                 --------
//   wait until taken >= n - slotCount
//   write the bytes to slot n % slotCount,
//     or to a buffer whose last letter is taken
//   slot.number = n              (release) ----> wait until slot.number == n   (acquire)
//                                                use the bytes where they lie
//   read `taken`                 (acquire) <---- taken = n                     (release)
//
// Every word has one writer. Each letter also carries its sender's `taken` for the opposite
// direction, so while two ranks talk in turns neither reads the other's count, and a short letter
// moves exactly one cache line.
#pragma once

#include "runtime/base/NodeSet.h"
#include "runtime/memory/SharedBlock.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <vector>

namespace penumbra::runtime {

class Mailbox {
public:
  static constexpr std::size_t largestLetter = std::size_t{32} << 10U;
  static constexpr std::size_t slotCount = 8, bufferCount = 8;

  struct alignas(128) Slot {
    std::atomic<std::uint32_t> number;
    std::uint32_t taken;
    std::uint32_t label;
    std::uint32_t buffer;
    alignas(16) std::array<std::byte, 240> bytes;
  };

  struct Ring {
    std::array<Slot, slotCount> slots;
    alignas(128) std::atomic<std::uint32_t> taken;
  };

  /// One other rank of the host.
  struct Peer {
    int rank = 0;
    Ring *toPeer = nullptr, *fromPeer = nullptr;
    const std::byte *buffers = nullptr;
    std::uint64_t sent = 0, knownTaken = 0, received = 0;
  };

  /// Collective over the entire set. If any rank of a host lacks shared memory, none there has
  /// peers.
  Mailbox();

  /// Null unless `rank` can be reached this way.
  Peer *peer(int rank) {
    const int position = ranks.positionOf(rank);
    return position == NodeSet::absent ? nullptr : &peers[position];
  }

  /// Returns null, or else sends nothing and returns the peer that must take a letter first.
  const Peer *trySend(Peer &to, std::uint32_t label, const std::byte *data, std::size_t size) {
    if (to.sent >= slotCount && !hasTaken(to, to.sent + 1 - slotCount))
      return &to;
    Slot &slot = to.toPeer->slots[(to.sent + 1) % slotCount];
    if (size <= slot.bytes.size()) {
      if (size > 0)
        std::memcpy(slot.bytes.data(), data, size);
    } else {
      BufferUse &use = bufferUses[nextBuffer];
      if (use.peer && !hasTaken(*use.peer, use.letter))
        return use.peer;
      std::memcpy(block->data + nextBuffer * largestLetter, data, size);
      use = {&to, to.sent + 1};
      slot.buffer = nextBuffer;
      nextBuffer = (nextBuffer + 1) % bufferCount;
    }
    slot.label = label;
    slot.taken = static_cast<std::uint32_t>(to.received);
    slot.number.store(static_cast<std::uint32_t>(++to.sent), std::memory_order_release);
    return nullptr;
  }

  /// The next letter, or null if it has not come.
  static const Slot *peek(const Peer &from) {
    const std::uint64_t next = from.received + 1;
    const Slot &slot = from.fromPeer->slots[next % slotCount];
    const bool arrived =
        slot.number.load(std::memory_order_acquire) == static_cast<std::uint32_t>(next);
    return arrived ? &slot : nullptr;
  }

  /// The receiver knows the size.
  static const std::byte *contents(const Peer &from, const Slot &letter, std::size_t size) {
    return size <= letter.bytes.size() ? letter.bytes.data()
                                       : from.buffers + letter.buffer * largestLetter;
  }

  /// Ends the use of the letter that peek returned.
  static void take(Peer &from, const Slot &letter) {
    noteTaken(from, letter.taken);
    from.fromPeer->taken.store(static_cast<std::uint32_t>(++from.received),
                               std::memory_order_release);
  }

private:
  struct BufferUse {
    Peer *peer = nullptr;
    std::uint64_t letter = 0;
  };

  /// Shared counts have 32 bits and wrap, but are never far behind `sent`.
  static void noteTaken(Peer &peer, std::uint32_t taken) {
    const std::uint32_t behind = static_cast<std::uint32_t>(peer.sent) - taken;
    peer.knownTaken = std::max(peer.knownTaken, peer.sent - behind);
  }

  static bool hasTaken(Peer &peer, std::uint64_t letter) {
    if (peer.knownTaken < letter)
      noteTaken(peer, peer.toPeer->taken.load(std::memory_order_acquire));
    return peer.knownTaken >= letter;
  }

  SharedBlock block; // the buffers, then a ring for each rank of the host
  NodeSet ranks;
  std::vector<Peer> peers;
  std::array<BufferUse, bufferCount> bufferUses{};
  std::uint32_t nextBuffer = 0;
};

} // namespace penumbra::runtime
