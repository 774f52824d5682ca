// xmpcc --profile: the spans of all ranks, as one trace.log in Chrome's trace-event format.
#pragma once

namespace penumbra::runtime {

/// Collective. The file is written when XMP ends, if any rank has recorded a span.
void startTrace();

} // namespace penumbra::runtime
