// The entire node set, the hosts that it runs on, and the executing node set. A "rank" is always a
// position in the entire set. Nothing is collective unless it says so.
#pragma once

#include "runtime/core/Mpi.h"
#include "runtime/core/NodeSet.h"

#include <memory>
#include <vector>

namespace penumbra::runtime {

struct World {
  int rank = 0;
  int size = 1;
  NodeSet entire;
  /// For MPI collectives that all nodes call at the same point. Messages go on a duplicate.
  Communicator communicator;

  /// Hosts are numbered in the order of their lowest ranks.
  int hostOf(int someRank) const { return hostOfRank.empty() ? 0 : hostOfRank[someRank]; }
  int hostCount = 1;
  std::vector<int> hostOfRank; // empty on one host

  int threadLevel = MPI_THREAD_SINGLE;
  int largestTag = 32767;
  bool blockedPlacement = false; // XMP_PLACEMENT
};

/// The first and last steps of start() and stop(). Collective. The numbers outlive the second.
void startWorld(MPI_Comm communicator);
void stopWorld();

namespace detail {
extern const World *world;
[[noreturn]] void failNotRunning();
} // namespace detail

inline const World &world() {
  if (!detail::world)
    detail::failNotRunning();
  return *detail::world;
}

/// A private channel for one part's messages. Collective over the entire set, so it belongs in the
/// constructor of a state that is made at start.
Communicator duplicateEntire();

/// Valid until the next task is entered or left.
const NodeSet &executingSet();
/// This node's position in executingSet().
int executingPosition();

/// `set` must contain this node.
void pushExecutingSet(NodeSet set);
void popExecutingSet();

/// A communicator whose ranks are the positions in `set`, for MPI collectives and MPI-IO.
///
/// Collective over the members alone, and it may block for them, so an `async` start avoids it. The
/// entire set's exists from the start. Others are cached while every member has room; past that,
/// each call forms one that lives as long as the result.
using SharedCommunicator = std::shared_ptr<const Communicator>;
SharedCommunicator communicatorOf(const NodeSet &set);

/// As communicatorOf, but for the program's own messages, with the program's error handler.
SharedCommunicator programCommunicatorOf(const NodeSet &set);
/// The same for the executing set. It lives at least until the task is left.
MPI_Comm executingCommunicator();

} // namespace penumbra::runtime
