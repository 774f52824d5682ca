// Chooses how one chain runs: as written, overlapped, or in tiles of some size.
//
// The nodes of a collective chain try the same way at the same call, and agree on the winner. That
// matters for overlap alone: tiles leave the exchanges as they were, so each node sizes its own.
#pragma once

#include "runtime/report/ChainRecord.h"
#include "runtime/tiling/Tiling.h"
#include "runtime/tune/Tuning.h"

namespace penumbra::runtime {

/// XMP_TILE and XMP_OVERLAP. Absent values are the tuner's. Trivially copyable.
struct ChainSettings {
  std::optional<Index> height; ///< 0 for off
  std::optional<bool> overlaps;

  static ChainSettings fromEnvironment();
};

/// What a chain touches, on this node.
struct ChainSize {
  Index bytesPerRow = 0; ///< for one index along axis 0, in all its arrays
  Index columns = 0;     ///< along axis 1, if a strip of them is still long
  Index reach = 0;       ///< the rows that its nests' lags keep in use besides a tile's own
  int threads = 1;
};

struct Way {
  Index cacheBytes = 0; ///< for a tile to fit in; 0 if its height is given
  Index height = 0;
  bool overlaps = false;

  bool isAsWritten() const { return cacheBytes == 0 && height == 0 && !overlaps; }
  std::string name() const;
  Tiling tilingFor(const ChainSize &size) const;
};

class ChainTuning {
public:
  /// `bytesPerNode` is the share of the largest array, and must be the same on all that vote.
  ChainTuning(const ChainSettings &settings, Index bytesPerNode, bool mayTile, bool isCollective);

  /// Every run is between these two.
  Way beginRun(const Site *site);
  void endRun();

  bool hasChosenAsWritten() const { return chosen && ways[*chosen].isAsWritten(); }
  /// Leaves out the chain's place.
  ChainRecord record() const;

private:
  std::vector<Way> ways; // the favourite first
  std::vector<std::int64_t> runsByWay;
  std::unique_ptr<Tuning> tuning;
  std::optional<int> chosen;
  double began = 0, seconds = 0;
};

} // namespace penumbra::runtime
