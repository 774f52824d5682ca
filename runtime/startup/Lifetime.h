// Starting and ending MPI and XMP.
#pragma once

#include "runtime/base/Control.h"

namespace penumbra::runtime {

/// Starts MPI, with at least that thread level, unless the program has. Returns the level provided.
int startMpi(int *argc, char ***argv, int threadLevel);

/// Makes `communicator` the entire node set and runs the file-scope directives. Collective.
void start(MPI_Comm communicator);

/// Completes what is pending and stops every service; MPI stays usable, and MPI_Finalize does this
/// too. Collective. Node numbers, descriptors and arrays stay valid. Does nothing unless running.
void stop(Departure departure = {});

} // namespace penumbra::runtime
