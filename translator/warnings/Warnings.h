// Warns of programs that XMP gives a meaning, but hardly the one intended. Each rule is one file.
//
// A right program must get no warning, so a rule that is in doubt says nothing.
#pragma once

#include "translator/analysis/Effects.h"

namespace penumbra {

void warnAboutProgram(const Program &program, const Effects &effects, Diagnostics &diagnostics);

} // namespace penumbra
