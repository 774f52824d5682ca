// XMP_REPORT: what each directive ran and what it cost, as a table on stderr or as a JSON file.
#pragma once

#include "runtime/report/ChainRecord.h"

#include <mpi.h>

namespace penumbra::runtime {

/// Collective. Reads XMP_REPORT on rank 0, and fails unless it is 0, 1 or a writable FILE.json.
void startReport(MPI_Comm world);

bool reportWanted();

/// Enters what one directive did on this rank.
void addToReport(HaloRecord record);
void addToReport(ChainRecord record);

/// Collective over the communicator given to startReport. Does nothing unless a report is wanted.
void finishReport();

} // namespace penumbra::runtime
