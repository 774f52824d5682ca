// Finds the time loops whose inferred halos may be deep.
//
// If all of a loop's arrays are valid v layers beyond the block, a nest that reads r layers away
// can run v - r layers beyond it, and leaves them all valid that far. That holds if nothing but the
// nests touches the arrays, and if an iteration does the same on whichever node runs it.
#pragma once

#include "translator/analysis/FileAnalysis.h"
#include "translator/optimize/Decisions.h"

namespace penumbra {

/// While the inferred exchanges still hold all that their nests read.
void findDeepLoops(const FileAnalysis &analysis, Decisions &decisions);

} // namespace penumbra
