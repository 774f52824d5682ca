// Noticing that a rank has left the program, and that all the others wait in vain.
//
// A rank in a directive can find that out for itself (Control.h). One in the program's own MPI_Recv
// or MPI_Bcast runs none of our code. But its MPI goes on matching messages, so a receive that is
// posted for just the length of the call shows another rank that it is in there:
//
//   the monitor                        any rank, at the start of a blocking MPI call
//   -----------                        ---------------------------------------------
//   Issend(Waiting)    ------------>   Irecv(Waiting)
//   Issend(Resumed)    --------.       ... the call ...
//                               '-->   Recv(Resumed) if the first has come; otherwise cancel
//
// A long wait of the runtime answers likewise. If every rank stays between the two messages for
// some seconds, none is computing, and so none will ever send what the others lack. A rank that has
// merely finished early therefore ends nothing, however long the others work or wait for each
// other.
//
// The monitor is one of the ranks that have left: the one whose Claim meets the single receive that
// rank 0 keeps posted. Nothing is sent until a rank has waited a second for the others to leave.
#pragma once

#include "runtime/base/Mpi.h"

#include <optional>

namespace penumbra::runtime {

constexpr double secondsUntilDeadlock = 8;

/// Both are collective. The second is for when all ranks have left.
void startDeadlockDetection(MPI_Comm communicator);
void stopDeadlockDetection();

/// For a long wait of the runtime. Returns the monitor if that has asked, and now takes this rank
/// to be waiting until it calls noteResumed.
std::optional<int> noteWaiting();
void noteResumed(int monitor);

/// For a rank that has left to call again and again. In a deadlock, the monitor gets a rank that is
/// in the program's own MPI call, or unknownRank if all wait in the runtime.
std::optional<int> findDeadlockedRank();

} // namespace penumbra::runtime
