// XMP_REPORT: what each directive ran and what it cost, as a table on stderr, a JSON file or a
// page.
#pragma once

#include "runtime/report/RunSummary.h"

namespace penumbra::runtime {

/// The service that collects the records, and writes them when it stops.
struct Report;

/// Collective. Fails unless XMP_REPORT is 0, 1, or a FILE.json or FILE.html that rank 0 can write.
void startReport();

bool reportWanted();

/// Enters what one directive did on this rank.
void addToReport(HaloRecord record);
void addToReport(ChainRecord record);
void addToReport(NestRecord record);
/// Of the tuners that had the same question, the one that got furthest is kept.
void addToReport(TunerRecord record);

} // namespace penumbra::runtime
