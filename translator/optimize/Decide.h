// The stage between analysis and lowering, for -fxmp-auto-reflect and -fxmp-optimize.
#pragma once

#include "translator/Translate.h"
#include "translator/analysis/Effects.h"
#include "translator/optimize/Decisions.h"

namespace penumbra {

/// Also gives the program's arrays their inferred shadows. Decides nothing without those flags.
Decisions decide(Program &program, const Effects &effects, const TranslationRequest &request,
                 Diagnostics &diagnostics);

} // namespace penumbra
