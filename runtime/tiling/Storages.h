// The memory that the queue's entries touch.
//
// Storages are numbered in their order of appearance, so that the queue looks the same after its
// arrays have been swapped, and its plan can be used again.
#pragma once

#include "runtime/tiling/Tiling.h"

#include <cstdint>

namespace penumbra::runtime {

inline Interval bytesAt(const volatile void *start, std::size_t size) {
  const auto begin = reinterpret_cast<std::intptr_t>(start);
  return {begin, begin + static_cast<Index>(size)};
}

/// Bytes, and how subscripts lead to them.
struct View {
  Interval bytes;
  Index origin = 0; ///< in bytes, as are the strides
  int rank = 0;
  PerDimension<Index> strides{};

  bool operator==(const View &other) const {
    return bytes == other.bytes && origin == other.origin && rank == other.rank &&
           strides == other.strides;
  }
};

class Storages {
public:
  void clear();

  StorageId add(const View &view, bool writes);
  /// Memory that a kernel only reads, and that no kernel writes.
  void addPlainRead(Interval bytes);

  /// Whether the queue must run before the program reads those bytes, or writes them.
  bool conflictsWith(Interval bytes, bool writes) const;

  /// Gives views that overlap one memory.
  void joinOverlapping(std::vector<Step> &steps);

  const View &operator[](StorageId id) const { return known[id.view].view; }

private:
  struct Known {
    View view;
    StorageId id;
    bool isWritten = false;
  };
  std::vector<Known> known;
  std::vector<Interval> plainReads;
};

} // namespace penumbra::runtime
