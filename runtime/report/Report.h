// XMP_REPORT: what each directive ran and what it cost, as a table on stderr or as a JSON file.
#pragma once

#include "runtime/report/ChainRecord.h"
#include "runtime/report/NestRecord.h"

namespace penumbra::runtime {

/// The service that collects the records, and writes them when it stops.
struct Report;

/// Collective. Fails unless XMP_REPORT is 0, 1 or a FILE.json that rank 0 can write.
void startReport();

bool reportWanted();

/// Enters what one directive did on this rank.
void addToReport(HaloRecord record);
void addToReport(ChainRecord record);
void addToReport(NestRecord record);

} // namespace penumbra::runtime
