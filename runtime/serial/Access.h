// The bytes that one access of a nest touches, over a box of its iterations. Pure.
//
// In `for (i = 1; i < 9; i++) for (j = 0; j < 4; j++) ... u[i + 1][j]`, with rows of 32 bytes:
//
//   address u + 64, size 8, motions {8 iterations, 32 bytes apart} and {4 iterations, 8 apart}
//
// Iterations are named by their ordinals, which count from 0 in the serial order.
#pragma once

#include "runtime/mapping/Region.h"

#include <optional>

namespace penumbra::runtime::serial {

constexpr int mostBoxedLoops = 3;

/// Sorted intervals that neither overlap nor touch.
using Runs = std::vector<Interval>;

/// Puts any intervals into that form.
void normalize(Runs &runs);
Runs intersection(const Runs &a, const Runs &b);
Index bytesIn(const Runs &runs);

/// The iterations of one loop of the box at which an access holds, and how far it moves between
/// two.
struct Motion {
  Triplet ordinals{0, 1, 1};
  Index stride = 0;
};

using OrdinalBox = std::array<Interval, mostBoxedLoops>;

struct Access {
  enum class Kind : unsigned char { Read, ReadAbove, Write };

  Kind kind = Kind::Read;
  bool isCertain = false;       ///< every one of its bytes is touched
  bool hasNumbersInGaps = true; ///< between its bytes, so those may be sent along
  Index address = 0, size = 0;
  std::array<Motion, mostBoxedLoops> motions{};
  std::vector<Loop> inner; ///< within one iteration of the box; strides are positive
  Interval limits{INT64_MIN / 2, INT64_MAX / 2}; ///< of the object, beyond which nothing counts

  bool writes() const { return kind == Kind::Write; }
  Interval hull() const;
  /// The bytes, counted each time that they are touched.
  double work() const;
  /// Absent if it has no iteration in the box.
  std::optional<Access> within(const OrdinalBox &box) const;
  /// Appends its bytes. Short gaps count too, where they recur at a stride of at most
  /// `widestClosed`. Returns false, having added nothing, if there would be too many runs.
  bool addRuns(Runs &runs, Index widestClosed) const;
  /// All that it means, for comparing and hashing.
  void appendTo(std::vector<Index> &key) const;
};

/// Of the second access's iteration of one loop, relative to the first's.
enum class Direction { Any, Later, Earlier, Same };
using Directions = std::array<Direction, mostBoxedLoops>;

/// The dependence test: whether the two may touch one byte, in iterations that are so related.
bool mayMeet(const Access &first, const Access &second, const Directions &directions = {});

} // namespace penumbra::runtime::serial
