// Where this node's elements of an array section lie in a file, which has the whole section
// densely, in row-major order. They are the pieces of the planner's move from the file to the
// array. Local.
//
//   the section in the file   . . A B . . C D     an offset counts all bytes
//   this node's share             A B C D         a position counts only its own
#pragma once

#include "runtime/io/PosixFile.h"
#include "runtime/plan/ArraySection.h"

namespace penumbra::runtime {

/// Reads or writes consecutive bytes of a section, given by their offsets, at `data`.
using RunTransfer = std::function<void(std::byte *data, Interval offsets)>;

class FileShare {
public:
  /// Every dimension of the section is in its shape, in order.
  FileShare(const ArraySection &section, Index elementSize);

  Index sectionBytes() const { return allBytes; }
  Index ownBytes() const { return elementCount(pieces) * elementSize; }
  Index runCount() const;
  /// How many of the section's first `offset` bytes are this node's, and the inverse.
  Index positionAt(Index offset) const;
  Index offsetOf(Index position) const;

  /// Calls `transfer` for each run of the bytes at `positions`, which lie densely at `data`.
  void forEachRun(std::byte *data, Interval positions, const RunTransfer &transfer) const;
  /// The same for reading, but runs that lie close together come in one piece (data sieving).
  void readSieving(std::byte *data, Interval positions, const RunTransfer &read) const;
  /// Lets `use` read or fill the share as dense bytes, which come from or go to the array's
  /// storage.
  void withPacked(Flow flow, std::byte *storage, const std::function<void(std::byte *)> &use) const;

private:
  Index elementSize, allBytes;
  Pieces pieces;               // from the file to the storage, in elements
  std::vector<Region> offsets; // their sources, in bytes
};

} // namespace penumbra::runtime
