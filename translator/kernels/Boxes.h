// Whether a `loop` or a `task` may run over any box of its iterations, and what the runtime must
// know to put those boxes in a valid order.
#pragma once

#include "translator/analysis/FileAnalysis.h"
#include "translator/kernels/Kernel.h"

namespace penumbra {

std::variant<Kernel, Obstacle> kernelOf(const FileAnalysis &analysis, const Footprint &footprint);

} // namespace penumbra
