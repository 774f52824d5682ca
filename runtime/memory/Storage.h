// The one allocator of array storage.
//
// Nothing here is collective. Storage starts on a cache line, successive blocks start in different
// cache sets, and large ones lie in huge pages. A released block is kept for a while, so an array
// that is local to a function costs no system call after the first time. All calls are thread-safe,
// and storage stays valid after MPI has ended.
#pragma once

#include "runtime/memory/Segment.h"

#include <cstddef>

namespace penumbra::runtime {

struct Storage {
  std::byte *data = nullptr;
  std::size_t bytes = 0;
  /// Where the ranks of this host find `data`, or notShared if they cannot reach it.
  SharedOffset shared = notShared;
  /// Free for the caller's use; null at first.
  void *owner = nullptr;
};

enum class Fill { Anything, Zero };

/// From now on, puts arrays where the ranks of this host can reach them. After startSharedMemory.
void shareStorageWithHost();

/// Takes over zeroed memory of OpenSHMEM's symmetric heap, for good. `bytes` is some slabSpan.
void adoptSymmetricPool(std::byte *base, std::size_t bytes);
/// Whether arrays go into that pool, while it has room.
void keepArraysSymmetric(bool keep);

/// Null if the memory cannot be had. A block of no bytes still has an address of its own.
/// `alignment` is a power of two.
Storage *allocateStorage(std::size_t bytes, std::size_t alignment, Fill fill);
void releaseStorage(Storage *storage);

/// The live storage that contains `pointer`, or null.
Storage *findStorage(const void *pointer);

/// Whether `pointer` lies in this allocator's address ranges. Takes no lock and calls no library,
/// so a wrapper of free() may ask at any time.
bool isStorageAddress(const void *pointer) noexcept;

/// Where the ranks of this host find the byte at `pointer`, or notShared. Takes no lock.
SharedOffset sharedOffsetOf(const void *pointer) noexcept;

/// One of the few large mappings from which all storage is cut. It is never unmapped.
struct Slab {
  std::byte *base = nullptr;
  std::size_t bytes = 0;
};

/// The slab around `pointer`, with a null base if there is none. Its pages are never given back to
/// the system afterwards, since a network card may hold on to them. Takes no lock.
Slab pinSlabAround(const void *pointer) noexcept;

/// Gives the released blocks that are being kept back to the system.
void trimStorage();

} // namespace penumbra::runtime
