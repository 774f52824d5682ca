// Whole pages, cut from slabs of private memory, of this rank's segment, or of a pool that a
// library has given. Internal to the allocator, which holds a lock around take and give.
//
// Pages that are not taken read as zero, and take no memory unless their slab is pinned.
#pragma once

#include "runtime/memory/FreeRanges.h"
#include "runtime/memory/Segment.h"

#include <array>
#include <atomic>

namespace penumbra::runtime {

/// The addresses of an arena's slabs. Constant-initialised and free of locks, so it answers at any
/// time and on any thread.
class SlabTable {
public:
  /// Zero if `pointer` is in no slab.
  std::uint64_t offsetOf(const void *pointer) const noexcept;
  std::byte *addressOf(std::uint64_t offset) const noexcept {
    const int slab = slabOf(offset);
    return bases[slab].load(std::memory_order_relaxed) + (offset - slabSpan(slab));
  }

  bool has(int slab) const { return (mapped.load() >> slab & 1U) != 0; }
  void add(int slab, std::byte *base);

  bool isPinned(int slab) const { return (pinned.load() >> slab & 1U) != 0; }
  void pin(int slab) { pinned |= 1U << slab; }

private:
  std::array<std::atomic<std::byte *>, slabLimit> bases{};
  std::atomic<unsigned> mapped{0}, pinned{0};
};

class Arena {
public:
  enum class Backing { Private, Segment, Pool };

  Arena(Backing backing, SlabTable &slabs) : backing(backing), slabs(slabs) {}

  /// Gives an arena of Backing::Pool its one slab.
  void adopt(std::byte *base, int slab);

  /// `bytes` is a multiple of the page size. Null on failure.
  std::byte *take(std::size_t bytes);
  void give(std::byte *pages, std::size_t bytes);

  /// Whether the kernel refused huge pages when last asked.
  bool lacksHugePages() const { return hugePagesRefused; }

private:
  bool addSlab(std::size_t bytes);
  bool reserve(std::uint64_t offset, std::size_t bytes) const;
  void requestHugePages(std::uint64_t offset, std::size_t bytes);

  Backing backing;
  SlabTable &slabs;
  FreeRanges unused;
  bool hugePagesRefused = false;
};

std::size_t pageSize();

} // namespace penumbra::runtime
