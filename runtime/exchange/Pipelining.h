// What all pipelines have in common: the choice of how many blocks to cut a loop into, and the
// messages that pass a block's edge from one rank to the next.
#pragma once

#include "runtime/exchange/Schedule.h"

namespace penumbra::runtime {

/// All members make the same calls, and get the same answers.
class BlockCountTuning {
public:
  static constexpr int candidateCount = 3;

  /// Candidate 0 is the favourite.
  static Index blocksPerRank(int candidate);

  /// `size` tells this pipeline from others of its line in XMP_TUNING.
  BlockCountTuning(const Site *site, std::string size, NodeSet members)
      : site(site), size(std::move(size)), members(std::move(members)) {}

  /// Returns the candidate for this sweep. A pipeline that runs only once is never tuned.
  int beginSweep();
  void endSweep();

private:
  const Site *site;
  std::string size;
  NodeSet members;
  std::unique_ptr<Tuning> tuning;
  bool hasRun = false;
  double began = 0, seconds = 0;
};

/// A schedule that shares no state with its peers, so that a sender and a receiver need not build
/// or call theirs in step.
std::unique_ptr<Schedule> oneWaySchedule(const Site *site, NodeSet members, Traffic traffic);

} // namespace penumbra::runtime
