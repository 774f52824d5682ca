// Whether the ranks of this host can map each other's segments (see Segment.h).
#pragma once

#include <string>

namespace penumbra::runtime {

/// Collective. Makes this rank's segment, and tells the others of its host how to open it.
void startSharedMemory();

/// Equal on all ranks of the host. False unless XMP is running.
bool hostSharesMemory();
/// Why hostSharesMemory() is false.
const std::string &whyNoSharedMemory();

} // namespace penumbra::runtime
