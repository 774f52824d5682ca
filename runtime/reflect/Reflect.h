// The start and end of halo exchange. The directives themselves enter through xmprt.h.
#pragma once

namespace penumbra::runtime {

/// Whether the settings let halos use one-sided calls, and so need a window. Callable before MPI.
bool halosMayUseOneSided();

/// Collective over all nodes, after the host, the one-sided layer and the report have started.
/// Checks XMP_REFLECT_METHOD, XMP_REFLECT_TYPE and XMP_REFLECT_OPTIONS.
void startHalos();

/// Collective over all nodes, once no operation is pending and before finishReport.
void stopHalos();

} // namespace penumbra::runtime
