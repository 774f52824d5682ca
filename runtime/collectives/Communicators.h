// MPI communicators for node sets.
#pragma once

#include "runtime/base/World.h"

namespace penumbra::runtime {

/// Collective. `ofProgram` is the communicator on which XMP was started.
void startCommunicators(MPI_Comm ofProgram);

/// A communicator whose ranks are the positions in `set`, for MPI collectives.
///
/// Collective over the members alone, and it may block for them, so an `async` start avoids it. The
/// entire set's exists from the start. Others are cached while every member has room; past that,
/// each call forms one that lives as long as the result.
SharedCommunicator communicatorOf(const NodeSet &set);

/// As communicatorOf, but for the program's own messages, with the program's error handler.
SharedCommunicator programCommunicatorOf(const NodeSet &set);
/// The same for the executing set. It lives at least until the task is left.
MPI_Comm executingCommunicator();

} // namespace penumbra::runtime
