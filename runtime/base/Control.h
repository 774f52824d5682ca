// The messages that let a job end when its ranks disagree about ending.
//
// Failure. The rank that prints an error first tells all the others, which then keep quiet.
//
// Departure. A rank that leaves the program waits for the others in meetForDeparture. They may
// just be slower, or they may be waiting for it:
//
//   a rank in a long wait                    the rank that it waits for
//   ---------------------                    --------------------------
//   Issend(Watch)          ----------->      receives it only after it has left
//   the send completes, and the wait goes on
//   Send(Stranded, "file:line")  ----->      prints that, and ends the job
//
// Every watch is received before the meeting's barrier is entered, so no message is left over.
// Deadlock.h covers the ranks that wait in the program's own MPI calls.
#pragma once

#include "runtime/base/Mpi.h"

namespace penumbra::runtime {

/// Why this node is ending XMP. It decides what happens if the others are not.
struct Departure {
  enum class Cause { Finalize, ReturnFromMain, Exit };
  Cause cause = Cause::Finalize;
  int status = 0;
};

/// Collective.
void startControl(MPI_Comm communicator);

/// These two do nothing outside startControl ... meetForDeparture.
void announceFailure();
bool failureAnnounced();

/// Whether `rank` is known to have left. Asking is what starts the watch.
bool hasLeft(int rank);
void reportStranded(int leftRank, const Site *site);

/// Returns when all ranks have come and no operation is incomplete, or ends the job: if a rank is
/// stranded or deadlocked, or if the status is a failure and some rank does not come within a few
/// seconds.
void meetForDeparture(Departure departure);

} // namespace penumbra::runtime
