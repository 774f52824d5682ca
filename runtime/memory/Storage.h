// The one allocator of array storage.
//
// Nothing here is collective. Storage starts on a cache line, successive blocks start in different
// cache sets, and large ones lie in huge pages. A released block is kept for a while, so an array
// that is local to a function costs no system call after the first time. All calls are thread-safe,
// and storage stays valid after MPI has ended. A child of fork gets a copy of it (see Snapshot.h).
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

/// How much a rank may offer to the `hostSize` ranks of its host. Each may map what all of them
/// offer, and that should leave the program most of its address space.
std::size_t sharingBudget(std::size_t hostSize);

/// Takes over zeroed memory of OpenSHMEM's symmetric heap, for good. It starts on a huge page.
void adoptSymmetricPool(PageRange pool);
/// Whether arrays go into that pool, while it has room.
void keepArraysSymmetric(bool keep);

/// Null if the memory cannot be had. A block of no bytes still has an address of its own.
/// `alignment` is a power of two.
Storage *allocateStorage(std::size_t bytes, std::size_t alignment, Fill fill);
void releaseStorage(Storage *storage);

/// Notes that the program uses part of a shared block at other addresses, and only there.
void noteSecondMapping(Storage &storage, PageRange mapping);

/// The live storage that contains `pointer`, or null.
Storage *findStorage(const void *pointer);

/// Whether `pointer` lies in this allocator's address ranges. Takes no lock and calls no library,
/// so a wrapper of free() may ask at any time.
bool isStorageAddress(const void *pointer) noexcept;

/// Where the ranks of this host find the byte at `pointer`, or notShared. Takes no lock.
SharedOffset sharedOffsetOf(const void *pointer) noexcept;

/// Something, such as an MPI window, that lets a network card hold on to the pages of slabs: the
/// few large mappings from which all storage is cut.
class SlabPinner {
public:
  /// The slab has become empty, and is about to lose its pages. Must not call the allocator.
  virtual void letGoOf(PageRange slab) = 0;

protected:
  ~SlabPinner() = default;
};

/// The slab around `pointer`, with a null base if there is none. None of its pages is given back to
/// the system until it is empty or unpinned. There is one pinner at a time. These two take no lock.
PageRange pinSlabAround(const void *pointer, SlabPinner &pinner) noexcept;
void unpinSlabs() noexcept;

/// Gives the released blocks that are being kept back to the system.
void trimStorage();

} // namespace penumbra::runtime
