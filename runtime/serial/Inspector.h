// Finds what a nest touches, by running its slice on whole ranges of iterations at once.
//
// A loop's variable is one Value for all its turns, so the body is run once. Where that is too
// coarse, as for `i == 0 ? n - 1 : i - 1` or a table of rows, the range is split and each piece is
// run again. The cost therefore follows the size of the code, and not that of the grid.
//
// Whatever the nest really touches is among the accesses. They may hold more.
#pragma once

#include "runtime/serial/Access.h"
#include "runtime/serial/Value.h"
#include "xmprt/loops.h"
#include "xmprt/slice.h"

namespace penumbra::runtime::serial {

/// The program's memory, from which the inspector reads integers and pointers.
class TableSource {
public:
  /// Makes the bytes current. Returns false if they are not to be read. `isSure` says that the nest
  /// itself would read them.
  virtual bool prepare(Interval bytes, bool isSure) = 0;
  /// Whether a nest could ever write them.
  virtual bool mayChange(Interval bytes) = 0;

  /// The addresses whose distance from this one is the same on all ranks: those of its array, or of
  /// the heap. Empty in any other memory.
  virtual Interval objectAround(Index address) = 0;

protected:
  ~TableSource() = default;
};

/// Values in memory on which an inspection rests.
struct Table {
  Index address = 0, size = 0, count = 1, stride = 0;
  bool isSure = false;
  std::vector<std::byte> bytes; ///< none if it was only made current, and nothing rests on it

  Interval hull() const;
  bool isUnchanged() const;
};

struct Inspection {
  bool hasFailed = false; ///< some address is unknown
  bool hasPointersInGaps = false;
  bool hasOverlap = false;      ///< in a loop whose turns must be independent
  std::vector<Access> accesses; ///< at this rank's own addresses
  std::vector<Table> tables;    ///< in the order in which they were read
  /// By register: what an iteration of the outermost loop adds to it, if that is always the same.
  std::vector<std::optional<Index>> steps;
};

Inspection inspect(const xmprt_slice &slice, const Index *inputs, const xmprt_range *box,
                   TableSource &memory);

} // namespace penumbra::runtime::serial
