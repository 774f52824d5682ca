// Each rank's segment: memory that the other ranks of its host can map.
//
// A segment is a sparse anonymous file (memfd) that peers open through /proc. It has no name, so
// nothing outlives the job however it ends, and it takes no room in /dev/shm. It grows by slabs,
// which never move or shrink. Its first page lists them, so an offset alone tells a peer what to
// map, and a peer maps only the slabs that it uses:
//
//   list of slabs | slab 0 | slab 1 | ...        each starts at a multiple of 2 MiB
//
// Nothing here is collective. Blocks within the segment come from memory/SharedBlock.h.
#pragma once

#include "runtime/memory/AddressSpace.h"

namespace penumbra::runtime {

/// A place in a rank's segment. It means the same on every rank of the host.
using SharedOffset = std::uint64_t;
constexpr SharedOffset notShared = 0;

constexpr int slabLimit = 256;

/// A slab as this process has mapped it.
struct SegmentSlab {
  PageRange range;
  SharedOffset offset = notShared;
};

/// Where this process sees `offset` of the segment of `rank`, which must be on this host. Null if
/// it cannot be mapped. The address stays valid until XMP ends.
std::byte *peerAddress(int rank, SharedOffset offset);

/// Stops counting the pages of peers towards the resident size of this process, until next touched.
void forgetPeerPages();

/// Adds a slab to this rank's segment, at most slabLimit times. The file reaches to its end, but it
/// has no memory yet. Its base is null on failure.
SegmentSlab growSegment(std::size_t bytes);

/// Claims the memory for part of a slab of this rank, so that touching it cannot fail.
bool reserveInSegment(SharedOffset offset, std::size_t bytes);

/// The file behind the segment of this rank; negative if it has none.
int ownSegment();

} // namespace penumbra::runtime
