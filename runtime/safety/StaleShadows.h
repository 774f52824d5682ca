// Stops a nest that would compute from a shadow cell which differs from its owner's element.
//
// Suspicion is cheap and coarse. Each storage notes which layers of its shadow have been filled
// since a nest last wrote to it, and a nest that reads other layers is suspect. So is one that
// reads an array which plain code may write, or that calls a function of another file.
//
// The decision goes by value, so a right program gets no alarm: its nest may have written another
// plane, or the same values again. At a suspect nest the Verifier finds the cells that differ from
// their owners'. That happens at the first four suspect runs of a nest, and then at the 16th, the
// 64th and so on. A cell that differs is a fault if the nest is sure to compute from it, which the
// ReadTable tells, or if a Rerun shows that it changes the results.
#pragma once

namespace penumbra::runtime {

void startStaleShadowChecks();

} // namespace penumbra::runtime
