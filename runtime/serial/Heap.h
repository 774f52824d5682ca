// The program's heap under -fxmp-parallelize.
//
// All ranks make the same calls, so a block has the same offset on all of them, and offsets can
// name memory in messages. The address range is reserved and not committed: a rank pays only for
// the pages that it touches, and a grid may be larger than its host's memory.
#pragma once

#include "runtime/mapping/Index.h"
#include "runtime/memory/FreeRanges.h"

#include <cstddef>
#include <vector>

namespace penumbra::runtime::serial {

class Heap {
public:
  /// The most that this rank can reserve.
  static Index reservableBytes();

  /// Never released, since blocks are used until the process ends.
  explicit Heap(Index bytes);

  std::byte *base() const { return start; }
  Index size() const { return bytes; }
  bool contains(const volatile void *pointer) const {
    return reinterpret_cast<std::uintptr_t>(pointer) - reinterpret_cast<std::uintptr_t>(start) <
           static_cast<std::uintptr_t>(bytes);
  }

  /// The offset of a new block. Absent if there is no room.
  std::optional<Index> allocate(Index size, Index alignment, bool isZeroed);
  /// False if no block starts there.
  bool release(Index offset);
  /// The block that holds the offset; empty if none does. Small blocks are rounded up.
  Interval blockAt(Index offset) const;

  /// Gives the whole pages of the range back to the system. They then read as zero.
  void dropPages(Interval range) const;

private:
  struct Block {
    Interval taken; // from `unused`
    Index size;
  };
  struct SizeClass {
    std::vector<Index> released;
    Interval rest; // of its newest slab
  };

  std::optional<Index> allocateSmall(Index size);

  std::byte *start = nullptr;
  Index bytes, slabsEnd; // small blocks lie below that, in slabs of one size each
  std::vector<Index> sizeInSlab;
  std::vector<SizeClass> sizeClasses;
  FreeRanges unused;
  std::map<Index, Block> blocks;
  Index largeBlocks = 0;
};

} // namespace penumbra::runtime::serial
