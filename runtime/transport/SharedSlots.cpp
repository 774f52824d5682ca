#include "runtime/transport/SharedSlots.h"

#include "runtime/copy/CacheControl.h"

namespace penumbra::runtime {
namespace {

/// About as much as a core can fetch without stalling.
constexpr Index mostPrefetchedBytes = 4096;

} // namespace

std::byte *requirePeerAddress(int peer, SharedOffset offset) {
  std::byte *address = peerAddress(peer, offset);
  if (!address)
    fail(nullptr, "cannot map the shared memory of rank {}; is 'ulimit -v' too low?", peer);
  return address;
}

SharedSlots::SharedSlots(int peer, SlotLayout layout, bool streaming)
    : peer(peer), layout(layout), block(allocateSharedBlock(layout.bytes())) {
  if (block && streaming && layout.room() > mostPrefetchedBytes)
    buffer = allocatePrivateBlock(layout.room());
}

const std::byte *SharedSlots::connect(std::uint64_t peerLocation) {
  return peerLocation == notShared ? nullptr : requirePeerAddress(peer, peerLocation);
}

std::byte *SharedSlots::reserve(int slot) {
  return buffer ? buffer->data : block ? payloadOf(slot) : nullptr;
}

bool SharedSlots::deliver(int slot, Index bytes) {
  if (buffer)
    streamLines(payloadOf(slot), buffer->data, inCacheLines(bytes));
  return false;
}

void SharedSlots::stamp(int slot, Stamp value) {
  __atomic_store_n(reinterpret_cast<Stamp *>(block->data + layout.stampAt(slot)), value,
                   __ATOMIC_RELEASE);
}

// Takes the lines back from the reader's cache while the program computes.
void SharedSlots::reclaim(int slot) {
  if (block && !buffer && !layout.sharesStampLine())
    prefetchForWriting(payloadOf(slot), std::min(layout.room(), mostPrefetchedBytes));
}

} // namespace penumbra::runtime
