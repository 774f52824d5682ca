// The speed of this machine's memory, against which the report holds each nest's traffic.
#pragma once

#include <mpi.h>

namespace penumbra::runtime {

/// The bytes a second that one rank gets from STREAM's triad while all ranks run it, with their
/// threads; 0 if some rank has no memory for that. Collective.
double measureBandwidth(MPI_Comm communicator);

} // namespace penumbra::runtime
