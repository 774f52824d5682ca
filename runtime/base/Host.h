// The ranks that run on this host, and the cores that they divide among them.
#pragma once

#include "runtime/base/Mpi.h"

#include <vector>

namespace penumbra::runtime {

/// Collective. Also notes the host of every rank in world().
void startHost();

/// Ascending; includes this rank.
const std::vector<int> &hostRanks();
/// Spans hostRanks(), in their order.
MPI_Comm hostCommunicator();
bool isOnThisHost(int rank);

/// This rank's share of the cores that it may run on; at least 1.
int coresOfThisRank();
/// Whether some rank of this host lacks a core of its own, so that waiting should yield at once.
bool ranksOutnumberCores();

} // namespace penumbra::runtime
