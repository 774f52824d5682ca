// Whole pages, cut from slabs of private memory, of this rank's segment, or of a pool that a
// library has given. Internal to the allocator, which holds a lock around take and give.
//
// A large request gets a slab of its own size, and small ones share a slab. A private slab is
// unmapped once it is empty. Those of the segment stay, since peers have mapped them too.
//
// Pages that are not taken read as zero, and take no memory unless their slab is pinned.
#pragma once

#include "runtime/memory/FreeRanges.h"
#include "runtime/memory/Storage.h"

#include <array>
#include <atomic>

namespace penumbra::runtime {

/// The slabs of an arena, by number. Constant-initialised and read without a lock, so it answers at
/// any time and on any thread.
class SlabTable {
public:
  static constexpr int none = -1;

  int find(const void *pointer) const noexcept {
    for (int slab = 0, end = used.load(std::memory_order_acquire); slab < end; ++slab) {
      const PageRange range = rangeOf(slab);
      if (reinterpret_cast<std::uintptr_t>(pointer) - reinterpret_cast<std::uintptr_t>(range.base) <
          range.bytes)
        return slab;
    }
    return none;
  }

  PageRange rangeOf(int slab) const noexcept {
    const std::uint64_t word = ranges[slab].load(std::memory_order_acquire);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return {reinterpret_cast<std::byte *>(word / sizeLimit * hugePageSize),
            word % sizeLimit * sizeUnit};
  }

  /// Where the segment has the byte at `pointer`; notShared if that is in no slab of this table.
  SharedOffset offsetOf(const void *pointer) const noexcept;

  /// Null unless the slab is pinned.
  std::atomic<SlabPinner *> &pinnerOf(int slab) { return pinners[slab]; }

  /// Returns the lowest vacant number. `range` starts on a huge page.
  int add(PageRange range, SharedOffset offset);
  void remove(int slab) { ranges[slab] = 0; }

private:
  static constexpr std::uint64_t sizeUnit = 4096, sizeLimit = std::uint64_t{1} << 36;

  /// Start and size share a word, so no reader pairs those of two slabs that had one number.
  std::array<std::atomic<std::uint64_t>, slabLimit> ranges{};
  std::array<SharedOffset, slabLimit> offsets{};
  std::array<std::atomic<SlabPinner *>, slabLimit> pinners{};
  std::atomic<int> used{0}; // above every number that has been given out
};

class Arena {
public:
  enum class Backing { Private, Segment, Pool };

  Arena(Backing backing, SlabTable &slabs) : backing(backing), slabs(slabs) {}

  /// Makes `range` a slab. This is how an arena of Backing::Pool gets its only one.
  void adopt(PageRange range, SharedOffset offset = notShared);

  /// `bytes` is a multiple of the page size. Null on failure.
  std::byte *take(std::size_t bytes);
  void give(std::byte *pages, std::size_t bytes);

  /// The size of all slabs together.
  std::size_t mappedBytes() const;

  /// Whether the kernel refused huge pages when last asked.
  bool lacksHugePages() const { return hugePagesRefused; }

private:
  std::byte *takeUnused(std::size_t bytes);
  std::size_t slabSizeFor(std::size_t bytes) const;
  bool addSlab(std::size_t bytes);
  bool reserve(const std::byte *pages, std::size_t bytes) const;
  void requestHugePages(std::byte *pages, std::size_t bytes);

  Backing backing;
  SlabTable &slabs;
  std::map<int, FreeRanges> unused; // by slab, as distances from its start
  bool hugePagesRefused = false;
};

} // namespace penumbra::runtime
