// Warns of stencils that cannot get the values which the serial program reads.
//
// A warning needs proof, since a correct program must get none. What is only suspect is left to
// -fxmp-check.
#pragma once

#include "translator/analysis/Effects.h"

namespace penumbra {

void warnAboutHalos(const Program &program, const Effects &effects, Diagnostics &diagnostics);

} // namespace penumbra
