// Finds the runs of statements whose nests and exchanges the runtime may reorder.
//
// The runtime runs a chain several times over. The first time it only notes the nests and
// exchanges; each later time it lets some part of them happen. So all else in a chain, and in the
// functions that it calls, must do the same each time and leave no trace.
#pragma once

#include "translator/analysis/FileAnalysis.h"
#include "translator/optimize/Decisions.h"

namespace penumbra {

/// The exchanges must be final.
void findChains(const FileAnalysis &analysis, Decisions &decisions);

} // namespace penumbra
