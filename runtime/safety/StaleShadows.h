// Stops a nest that would compute from a shadow cell which differs from its owner's element.
//
// Suspicion is cheap and coarse. Each storage notes which layers of its shadow have been filled
// since a nest last wrote to it, and a nest that reads other layers is suspect. A program that
// exchanges before it reads is never suspect, and sends nothing.
//
// The decision goes by value, so a right program gets no alarm: its nest may have written another
// plane, or the same values again. At a suspect nest each node sends its neighbours their shadows'
// true values, and compares those that it receives with the cells that the nest is sure to read.
// That happens at the first four suspect runs of a nest, and then at the 8th, the 16th and so on.
//
// Nodes need not reach a nest together, so a node waits only briefly for those values. What comes
// later is compared later, at the latest when XMP ends.
#pragma once

namespace penumbra::runtime {

void startStaleShadowChecks();

} // namespace penumbra::runtime
