// The slots of a channel between two ranks of one host. Each end writes its own slots, and reads
// the other's.
#pragma once

#include "runtime/memory/SharedBlock.h"
#include "runtime/transport/Channel.h"

namespace penumbra::runtime {

/// As peerAddress, but fails where that gives null.
std::byte *requirePeerAddress(int peer, SharedOffset offset);

class SharedSlots final : public Slots {
public:
  /// With `streaming`, long payloads are written past the caches.
  SharedSlots(int peer, SlotLayout layout, bool streaming);

  std::uint64_t location() const override { return block ? block->shared : notShared; }
  const std::byte *connect(std::uint64_t peerLocation) override;
  std::byte *reserve(int slot) override;
  bool deliver(int slot, Index bytes) override;
  void stamp(int slot, Stamp value) override;
  void reclaim(int slot) override;

private:
  std::byte *payloadOf(int slot) const { return block->data + layout.payloadAt(slot); }

  int peer;
  SlotLayout layout;
  SharedBlock block;
  SharedBlock buffer; // only for streaming
};

} // namespace penumbra::runtime
