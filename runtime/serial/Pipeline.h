// A sweep in place, such as Gauss-Seidel's, whose rows are divided. Each rank runs its rows one
// block of columns at a time, and passes that block's last row on, so the next rank starts one
// block later.
#pragma once

#include "runtime/exchange/Pipelining.h"
#include "runtime/serial/Messages.h"
#include "xmprt/kernels.h"

#include <functional>

namespace penumbra::runtime::serial {

/// The messages of one block, each null if this rank has none.
struct PipelineBlock {
  /// Local.
  PipelineBlock(const Site *site, const Footprint &footprint, const Division &division,
                Interval ordinals);

  Interval ordinals; ///< of loop 1
  std::unique_ptr<Messages> before, after;
};

class Pipeline {
public:
  /// Runs this rank's rows of those columns. With `inSmallTiles` it goes through runInSmallTiles.
  using RunBlock = std::function<void(Interval ordinals, bool inSmallTiles)>;

  /// Collective. The first calls try the ways to cut it.
  void run(const Site *site, const Footprint &footprint, const Division &division,
           const Objects &objects, const RunBlock &runBlock);

private:
  std::map<Index, std::vector<PipelineBlock>> blocksByCount;
  std::optional<PipelineTuning> tuning;
};

/// Along a row, each point waits for the one before. A processor overlaps several short rows, so
/// this can be twice as fast. It is right wherever a pipeline is.
void runInSmallTiles(const xmprt_kernel &kernel, const void *arguments, const xmprt_range *box);

} // namespace penumbra::runtime::serial
