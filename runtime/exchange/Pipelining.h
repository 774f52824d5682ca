// What all pipelines have in common: the choice of how many blocks to cut a loop into, and the
// messages that pass a block's edge from one rank to the next.
#pragma once

#include "runtime/exchange/Schedule.h"

namespace penumbra::runtime {

struct PipelineCut {
  /// More blocks fill the pipeline sooner, but make shorter loops and more messages.
  Index blocksPerRank;
  bool inSmallTiles; ///< which takes a kernel
};

/// All members make the same calls, and get the same answers.
class PipelineTuning {
public:
  /// `size` tells this pipeline from others of its line in XMP_TUNING.
  PipelineTuning(const Site *site, std::string size, NodeSet members, bool mayTile);

  /// Returns the cut for this sweep. A pipeline that runs only once is never tuned.
  PipelineCut beginSweep();
  void endSweep();

private:
  const Site *site;
  std::string size;
  NodeSet members;
  std::vector<PipelineCut> cuts; // the favourite first
  std::unique_ptr<Tuning> tuning;
  bool hasRun = false;
  double began = 0, seconds = 0;
};

/// A schedule that shares no state with its peers, so that a sender and a receiver need not build
/// or call theirs in step.
std::unique_ptr<Schedule> oneWaySchedule(const Site *site, NodeSet members, Traffic traffic);

} // namespace penumbra::runtime
