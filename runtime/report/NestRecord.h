// What the report says about one loop nest, as rank 0 ran it. Plain values.
#pragma once

#include <cstdint>
#include <string>

namespace penumbra::runtime {

struct NestRecord {
  std::string file;
  int line = 0, endLine = 0;
  std::int64_t calls = 0, tiledCalls = 0;
  std::int64_t dividedCalls = 0; ///< under -fxmp-parallelize
  double seconds = 0, undividedSeconds = 0;
  std::int64_t bytes = 0; ///< that it reads and writes, each counted once a call
  /// Of the latest tiled call. No columns means whole rows.
  std::int64_t tileRows = 0, tileColumns = 0, tileSteps = 0;
  std::string obstacle = {}; ///< why the latest undivided call was not divided
};

} // namespace penumbra::runtime
