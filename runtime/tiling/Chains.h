// The start and end of tiling and overlap. Chains themselves enter through xmprt/optimize.h.
#pragma once

namespace penumbra::runtime {

/// Collective over all nodes. Reads XMP_TILE and XMP_OVERLAP; those of rank 0 hold for all.
void startChains();

/// Before finishReport.
void stopChains();

} // namespace penumbra::runtime
