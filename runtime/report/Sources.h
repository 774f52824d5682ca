// Finds the program's source files, so that the page can quote them. Local.
#pragma once

#include "runtime/report/RunSummary.h"

namespace penumbra::runtime {

/// Fills `run.sources`. Relative names start from `folder`. A file that is missing is left out, and
/// so is one that is newer than the executable, since its lines may have moved.
void addSources(RunSummary &run, const std::string &folder);

} // namespace penumbra::runtime
