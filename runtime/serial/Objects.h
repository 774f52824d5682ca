// The memory that nests may divide: the heap, and static and automatic arrays. Local.
//
// Addresses differ between ranks, so bytes are named by a *common address*: the number of their
// object, which follows from the order of the program's calls, and the offset in it. The heap is
// object 0.
#pragma once

#include "runtime/serial/Heap.h"

#include <set>

namespace penumbra::runtime::serial {

inline Index addressOf(const volatile void *pointer) { return reinterpret_cast<Index>(pointer); }

class Objects {
public:
  struct Object {
    Interval bytes; ///< at this rank's addresses
    int number = 0;

    /// Add it to one of this rank's addresses.
    Index shift() const { return startOf(number) - bytes.begin; }
  };

  explicit Objects(Index heapBytes);

  static Index startOf(int number) { return (Index{number} + 1) << offsetBits; }
  static int numberAt(Index common) { return static_cast<int>(common >> offsetBits) - 1; }

  /// Returns its common addresses. Does nothing, and returns none, if it overlaps an object.
  Interval add(Interval bytes);
  Interval remove(Index start);

  /// In the order of their numbers, which unlike that of their addresses is the same on all ranks.
  std::vector<Object> overlapping(Interval bytes) const;
  /// Null if there is none.
  const Object *at(Index address) const;
  /// The addresses between the two objects around one that lies in none.
  Interval gapAround(Index address) const;
  std::byte *pointerTo(Index common) const;
  /// The array, or the block of the heap, that holds the common address. Empty if none does.
  Interval allocationAt(Index common) const;

  Heap heap;
  /// It grows whenever an object or a block comes or goes.
  std::uint64_t generation = 1;

private:
  static constexpr int offsetBits = 44, mostObjects = 1 << 13;

  std::map<Index, Object> byAddress;
  std::vector<Interval> byNumber;
  std::set<int> vacantNumbers;
};

} // namespace penumbra::runtime::serial
