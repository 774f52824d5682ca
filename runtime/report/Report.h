// XMP_REPORT: what each directive ran and what it cost, as a table on stderr or as a JSON file.
#pragma once

#include <mpi.h>

namespace penumbra::runtime {

/// Reads XMP_REPORT, and fails if it is neither 0, 1 nor a file that rank 0 can write.
void startReport(MPI_Comm world);

bool reportWanted();

/// Collective over the communicator given to startReport. Does nothing unless a report is wanted.
void finishReport();

} // namespace penumbra::runtime
