// What the report says about one loop nest, as the lowest of its ranks ran it. Plain values.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace penumbra::runtime {

struct NestRecord {
  std::string file;
  int line = 0, endLine = 0;
  std::int64_t calls = 0, tiledCalls = 0;
  std::int64_t dividedCalls = 0;            ///< under -fxmp-parallelize
  double seconds = 0, undividedSeconds = 0; ///< the second is part of the first
  std::int64_t bytes = 0;                   ///< that it reads and writes, each counted once a call
  /// Of the latest tiled call. No columns means whole rows.
  std::int64_t tileRows = 0, tileColumns = 0, tileSteps = 0;
  std::string obstacle = {};                ///< why the latest undivided call was not divided
  double leastSeconds = 0, mostSeconds = 0; ///< of any rank that ran it

  double dividedSeconds() const { return seconds - undividedSeconds; }
  double bytesPerSecond() const { return seconds > 0 ? static_cast<double>(bytes) / seconds : 0; }
};

using NestRecords = std::vector<NestRecord>;

/// By file and lines.
bool comesBefore(const NestRecord &a, const NestRecord &b);

/// The lists, and the result, are in that order. Nests that share their lines are paired in turn.
NestRecords mergedOverRanks(const NestRecords &lower, const NestRecords &higher);

} // namespace penumbra::runtime
