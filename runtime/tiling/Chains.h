// The start of tiling and overlap. Chains themselves enter through xmprt/optimize.h.
#pragma once

namespace penumbra::runtime {

/// Reads XMP_TILE and XMP_OVERLAP.
void startChains();

} // namespace penumbra::runtime
