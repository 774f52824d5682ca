// The ranks that run on this host, and the cores that they divide among them.
//
// Ranks are those of the communicator given to startHost. Before it, and after stopHost, this rank
// is alone on its host. Only startHost is collective. Memory follows the ranks of one host.
#pragma once

#include <mpi.h>

#include <string>
#include <vector>

namespace penumbra::runtime {

/// Collective over `world`. Finds this host's ranks and opens their segments (see Segment.h).
void startHost(MPI_Comm world);
void stopHost();

/// Ascending; includes this rank.
const std::vector<int> &hostRanks();
bool isOnThisHost(int rank);

/// Whether every rank of this host can map the segment of every other. Equal on all of them.
bool hostSharesMemory();
/// Why hostSharesMemory() is false.
const std::string &whyNoSharedMemory();

/// This rank's share of the cores that it may run on; at least 1.
int coresOfThisRank();
/// Whether some rank of this host lacks a core of its own, so that waiting should yield at once.
bool ranksOutnumberCores();

} // namespace penumbra::runtime
