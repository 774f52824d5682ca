// -fxmp-parallelize: a serial C file in, the C that each rank runs out.
#pragma once

#include "translator/Translate.h"
#include "translator/analysis/Effects.h"

namespace penumbra {

/// Every function of the user's has been parsed, and nothing in Refusals.h applies.
std::string parallelizeProgram(const Program &program, const Effects &effects,
                               const TranslationRequest &request, Diagnostics &diagnostics);

} // namespace penumbra
