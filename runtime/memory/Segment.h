// Each rank's segment: memory that the other ranks of its host can map.
//
// A segment is a sparse anonymous file (memfd) that peers open through /proc. It has no name, so
// nothing outlives the job however it ends, and it takes no room in /dev/shm. It is mapped in slabs
// that double in size, each on first use, so an offset alone tells a peer what to map:
//
//   offset  0 ... 2 MiB | slab 0: 2 MiB | slab 1: 4 MiB | slab 2: 8 MiB | ...
//
// Nothing here is collective. Blocks within the segment come from memory/SharedBlock.h.
#pragma once

#include <cstddef>
#include <cstdint>

namespace penumbra::runtime {

/// A place in a rank's segment. It means the same on every rank of the host.
using SharedOffset = std::uint64_t;
constexpr SharedOffset notShared = 0;

constexpr int firstSlabShift = 21;
constexpr int slabLimit = 24;

/// Both the first offset of a slab and its size.
constexpr std::uint64_t slabSpan(int slab) { return std::uint64_t{1} << (firstSlabShift + slab); }
constexpr int slabOf(std::uint64_t offset) { return 63 - __builtin_clzll(offset) - firstSlabShift; }

/// Where this process sees `offset` of the segment of `rank`, which must be on this host. Null if
/// it cannot be mapped. The address stays valid until XMP ends.
std::byte *peerAddress(int rank, SharedOffset offset);

/// Stops counting the pages of peers towards the resident size of this process, until next touched.
void forgetPeerPages();

/// Maps one slab at an address fit for huge pages: of the file `descriptor`, or private memory if
/// that is negative. Null on failure. Reserves addresses only, no memory.
std::byte *mapSlab(int descriptor, int slab);

/// The file behind the segment of this rank; negative if it has none.
int ownSegment();

} // namespace penumbra::runtime
