// The ways to run the queue, and the choice among them: as written, overlapped, or several steps at
// a time in tiles of some size.
//
// All nodes try the same way over the same steps, and agree on the winner. Results do not need
// that, but speed does: a node that goes eight steps ahead makes one that goes four wait for it.
#pragma once

#include "runtime/report/ChainRecord.h"
#include "runtime/tiling/Tiling.h"
#include "runtime/tune/Tuning.h"

namespace penumbra::runtime {

/// XMP_TILE, XMP_TILE_STEPS and XMP_OVERLAP. Absent values are the tuner's.
struct TileSettings {
  std::optional<Index> height; ///< 0 for off
  Index width = farAway;
  std::optional<int> depth;
  std::optional<bool> overlaps;

  static TileSettings fromEnvironment();
};

/// In bytes, for one rank. The least over all ranks, so equal on them.
struct Caches {
  Index own = 0, shared = 0;

  /// Collective.
  static Caches measure();
};

/// What the queue's kernels touch, on this node.
struct QueueSize {
  Index bytesPerRow = 0;  ///< for one index along axis 0, in all their arrays
  Index columns = 0;      ///< along axis 1
  Index reach = 0;        ///< the rows that their lags keep in use besides a tile's own
  Index leastColumns = 1; ///< of a strip whose loops are still long
  int threads = 1;
};

struct Way {
  int depth = 1;        ///< the steps that run together
  Index cacheBytes = 0; ///< for a tile to fit in; 0 if its size is given
  Index height = 0, width = farAway;
  bool overlaps = false;

  bool isTiled() const { return cacheBytes > 0 || height > 0; }
  bool isAsWritten() const { return !isTiled() && !overlaps; }
  std::string name() const;
  Tiling tilingFor(const QueueSize &size) const;
};

/// The favourite comes first. `bytesPerNode` is a node's share of one array.
std::vector<Way> waysFor(const TileSettings &settings, const Caches &caches, Index bytesPerNode,
                         bool mayOverlap);

/// The choice for one time loop. Collective over all nodes, with equal arguments.
class WayTuning {
public:
  WayTuning(const Site *site, std::vector<Way> ways, Index bytesPerNode);

  /// Whether the step that begins now must not run together with those before it.
  bool startsBatch() const { return stepsLeft == 0; }
  /// At the start of each step. If that starts a batch, the queue must have run, and `seconds` is
  /// the time that it has ever taken.
  void beginStep(const Site *site, double seconds);

  const Way &way() const { return ways[current]; }
  /// While it is, kernels go through the queue even to run as written, so that they are timed.
  bool isMeasuring() const { return tuning && !isSettled && isWarm; }
  /// Leaves out the place.
  ChainRecord record() const;

private:
  std::vector<Way> ways;
  std::vector<std::int64_t> stepsByWay;
  std::unique_ptr<Tuning> tuning;
  int current = 0, stepsLeft = 0, stepsOfBatch = 1;
  Index stepsToWarmUp = 0;
  bool isWarm = false, isSettled = false;
  double secondsAtBatch = 0, secondsPerStep = 0; // the latter summed over the batches
};

} // namespace penumbra::runtime
