// Zeroed memory for flags and buffers that other ranks access. Nothing here is collective.
#pragma once

#include "runtime/memory/Storage.h"

#include <memory>

namespace penumbra::runtime {

struct StorageReleaser {
  void operator()(Storage *storage) const { releaseStorage(storage); }
};

/// The owner must know that no peer still uses the block before it lets go.
using SharedBlock = std::unique_ptr<Storage, StorageReleaser>;

/// A peer on this host sees the block at `peerAddress(rank, block->shared)`. Its pages are reserved
/// here, so touching them cannot fail. Null if the host shares no memory or has none left.
SharedBlock allocateSharedBlock(std::size_t bytes);

/// A block that only this rank's loads and stores, and one-sided calls, reach. Null on failure.
SharedBlock allocatePrivateBlock(std::size_t bytes);

/// A block of the symmetric pool. Null if there is none, or it is full.
SharedBlock allocateSymmetricBlock(std::size_t bytes);

} // namespace penumbra::runtime
