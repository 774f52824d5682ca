// The entire node set, the hosts that it runs on, and the executing node set. A "rank" is always a
// position in the entire set. Nothing is collective unless it says so.
#pragma once

#include "runtime/base/Mpi.h"
#include "runtime/base/NodeSet.h"
#include "runtime/base/Runtime.h"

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
};

/// Collective. The numbers outlive XMP; the communicators do not.
void startWorld(MPI_Comm communicator);
/// Takes, for each rank, the lowest rank of its host.
void numberHosts(std::vector<int> lowestRanks);

namespace detail {
extern const World *world;
} // namespace detail

inline const World &world() {
  if (!detail::world)
    detail::failNotRunning();
  return *detail::world;
}

/// A private channel for one service's messages. Collective over the entire set, so it belongs in
/// the constructor of a service that starts with XMP.
Communicator duplicateEntire();

/// Valid until the next task is entered or left.
const NodeSet &executingSet();
/// This node's position in executingSet().
int executingPosition();

/// `set` must contain this node.
void pushExecutingSet(NodeSet set);
void popExecutingSet();

/// Keeps the program's communicator for the executing set until the task is left.
SharedCommunicator &communicatorOfTask();

} // namespace penumbra::runtime
