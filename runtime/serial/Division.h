// Divides one call of a nest among the ranks: who runs what, what must be sent first, and who holds
// what afterwards. Pure, and equal on all ranks but for the transfers, which are one rank's.
#pragma once

#include "runtime/serial/Footprint.h"
#include "runtime/serial/Owners.h"

namespace penumbra::runtime::serial {

struct DivisionPolicy {
  bool isForced = false;        ///< XMP_DIVIDE=always
  bool isForbidden = false;     ///< XMP_DIVIDE=never
  bool keepsOrder = false;      ///< results depend on the order of the iterations
  bool needsAllBefore = false;  ///< a running sum passes from rank to rank
  double leastWorkToDivide = 0; ///< in bytes: what a message costs
  int haloDepth = 1; ///< in iterations of the divided loop: how far an exchange reaches ahead
};

/// The bytes that one rank sends and receives, by peer.
struct Transfers {
  std::map<int, Runs> sends, receives;
};

struct Division {
  int loop = 0;
  Footprint::Parallelism parallelism = Footprint::Parallelism::Full;
  /// The ordinals at which each part starts, and the end of the last.
  std::vector<Index> cuts;
  /// The last rank runs the first part, as for a loop that runs down through memory.
  bool isReversed = false;

  /// The same for loop 1, where slabs of loop 0 would be thin. Ranks are numbered along it first.
  std::vector<Index> innerCuts = {};
  /// Iterations on each side of its part that a rank computes too, instead of being sent them.
  Index rim = 0;

  int columns() const { return std::max(static_cast<int>(innerCuts.size()) - 1, 1); }
  int ranks() const { return (static_cast<int>(cuts.size()) - 1) * columns(); }
  /// From a rank to its place in the serial order, or back.
  int positionOf(int rank) const { return isReversed ? ranks() - 1 - rank : rank; }
  OrdinalBox partOf(const Footprint &footprint, int rank) const;
  /// With the rim.
  OrdinalBox workOf(const Footprint &footprint, int rank) const;
};

/// Absent if all ranks should run all of it.
std::optional<Division> chooseDivision(const Footprint &footprint, const Owners &owners,
                                       const DivisionPolicy &policy);

struct DividedCall {
  Transfers before;
  /// Over all ranks: whether anything is sent, and what the busiest one sends.
  bool hasTransfers = false;
  Index mostBytes = 0, mostRuns = 0;
  Owners after;
};

/// Absent if its bytes are too scattered to list.
std::optional<DividedCall> planDividedCall(const Footprint &footprint, const Division &division,
                                           const Owners &owners, int rank);

/// For deep halos. Gives the division the widest rim that needs no message, or if even its own part
/// needs one, the widest that the depth allows. Leaves both as they are where a rim cannot be
/// computed.
void widenRim(const Footprint &footprint, const Owners &owners, int rank, int haloDepth,
              Division &division, DividedCall &call);

/// In a pipeline: what `rank` receives before that block of the second loop, and sends after it.
Transfers planBlock(const Footprint &footprint, const Division &division, Interval block, int rank);

} // namespace penumbra::runtime::serial
