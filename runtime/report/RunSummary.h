// All that a report knows of a run, and the figures that follow from it. Plain values.
#pragma once

#include "runtime/report/ChainRecord.h"
#include "runtime/report/NestRecord.h"
#include "runtime/report/TunerRecord.h"

#include <map>

namespace penumbra::runtime {

/// Where one rank's time went, from the start of XMP to its end.
struct RankRecord {
  double seconds = 0;
  double dividedSeconds = 0; ///< in nests of which it ran only its part
  double exchangeSeconds = 0;
  double waitingSeconds = 0; ///< for other ranks and their messages, in exchanges and elsewhere

  double busySeconds() const { return seconds - waitingSeconds; }
  /// Under -fxmp-parallelize, this is what ran undivided.
  double otherSeconds() const;
};

struct RunSummary {
  int ranks = 1;
  int hosts = 1;
  HaloRecords halos;
  std::vector<ChainRecord> chains = {};
  std::vector<NestRecord> nests = {};
  std::vector<TunerRecord> tuners = {};
  std::vector<RankRecord> byRank = {{}};
  bool isSerialProgram = false; ///< built with -fxmp-parallelize

  // Only for the page.
  std::string program = {};
  double bytesPerSecond = 0; ///< from memory to one rank, while all stream; 0 if unknown
  std::map<std::string, std::vector<std::string>> sources = {}; ///< the lines of each file

  double seconds() const { return byRank.front().seconds; }
  double shareOf(double part) const { return seconds() > 0 ? part / seconds() : 0; }
  /// A nest's traffic as a share of `bytesPerSecond`; 0 if either is unknown.
  double bandwidthShareOf(const NestRecord &nest) const;
  /// How much longer the busiest rank worked than the average one.
  double imbalanceSeconds() const;
  /// The few nests with the most undivided time, the costliest first.
  std::vector<NestRecord> costliestUndivided() const;
};

/// "file:line"
template <typename Record>
std::string placeOf(const Record &record) {
  return record.file + ':' + std::to_string(record.line);
}

} // namespace penumbra::runtime
