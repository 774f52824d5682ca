// What inference does about code and pointers that it cannot see, since they are another file's.
//
// A function of another file may read the declared shadow of any array that it can name, so a nest
// that calls one exchanges those. That is right only if the nest does not also change the cells
// that are read, and if no pointer from another file leads into a shadow. The run tests both.
#pragma once

#include "translator/optimize/Inference.h"
#include "translator/optimize/Needs.h"

namespace penumbra {

/// Comes after the exchanges for the stencils' own accesses, and the shadows, are known.
void guardAgainstOtherFiles(const FileAnalysis &analysis, const HaloManagement &management,
                            const Shadows &inferred, Decisions &decisions,
                            Diagnostics &diagnostics);

} // namespace penumbra
