// The compiled form of one piece of a Copy. Internal to the copy engine; all distances are in
// bytes.
#pragma once

#include "runtime/mapping/Index.h"

#include <vector>

namespace penumbra::runtime {

/// One loop over both sides.
struct Sweep {
  Index count = 1;
  Index targetStride = 0, sourceStride = 0;
};

/// What one call of a kernel handles: rows x columns cells. A cell is a contiguous run of bytes
/// when assigning, and one element otherwise.
struct Tile {
  Sweep rows, columns;
  Index cellBytes = 0;
};

using Kernel = void (*)(char *target, const char *source, const Tile &tile);

struct Nest {
  Kernel kernel = nullptr;
  Index targetOffset = 0, sourceOffset = 0;
  Tile tile;
  std::vector<Sweep> outer; ///< loops around the kernel, outermost first
  bool cellsDivide = false; ///< whether the kernel takes cells of any length

  void run(char *target, const char *source) const {
    if (outer.empty())
      kernel(target + targetOffset, source + sourceOffset, tile);
    else
      runPart(target, source, 0, 1);
  }

  void runPart(char *target, const char *source, int part, int partCount) const;
  /// All loops around a cell that have several turns, innermost first.
  std::vector<Sweep> loopsOutward() const;
};

} // namespace penumbra::runtime
