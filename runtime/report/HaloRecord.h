// What the report says about one reflect or reduce_shadow. Plain values; no MPI.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace penumbra::runtime {

/// One candidate of the tuner.
struct TrialRecord {
  std::string name;
  std::string setting; ///< the environment that pins it
  std::int64_t calls = 0;
  double seconds = 0; ///< per call, as the nodes agreed; 0 if they have not, or it cannot work
};

/// What directives with `acc` have asked of the device.
struct DeviceRecord {
  std::int64_t launches = 0, transfers = 0;
  std::int64_t bytesToHost = 0, bytesToDevice = 0;

  void add(const DeviceRecord &other);
};

struct HaloRecord {
  std::string file;
  int line = 0;
  std::string directive; ///< "reflect" or "reduce_shadow"
  std::string arrays;

  // How the directive ran.
  std::string method;
  std::string methodBetweenHosts; ///< empty if nothing crossed hosts
  std::string setting;
  std::string tuning; ///< "settled", "unfinished", "remembered" or "none"
  std::vector<TrialRecord> tried;
  /// The calls of which the five fields above speak. A directive has a schedule for each mapping,
  /// widths and node set, and the busiest one describes it.
  std::int64_t describedCalls = 0;

  std::int64_t calls = 0;
  std::int64_t schedules = 0;
  std::int64_t messages = 0;
  std::int64_t bytes = 0; ///< including those that a rank copies to itself
  std::int64_t bytesBetweenHosts = 0;
  double seconds = 0;
  double leastSeconds = 0; ///< of any rank
  int threads = 1;
  DeviceRecord device;

  /// Adds another schedule of the same directive on the same rank.
  void addSchedule(const HaloRecord &other);
  /// Adds the same directive on another rank: traffic sums, and the rest takes the larger value.
  void addRank(const HaloRecord &other);
};

using HaloRecords = std::vector<HaloRecord>;

/// Combines the records of each directive with `add`, and orders them by file and line.
HaloRecords mergedByDirective(HaloRecords records, void (HaloRecord::*add)(const HaloRecord &));

} // namespace penumbra::runtime
