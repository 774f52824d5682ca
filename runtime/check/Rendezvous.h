// Finds nodes that reach different collective directives.
//
// Each member of the set tells its two neighbours, in a ring, which directive it has reached, and
// compares what they tell it. If two nodes disagree on the set, a word may never come.
// So a node that has waited long sends a probe to the one that it waits for, and waiting nodes add
// their own directive and pass it on. A probe that comes home has found a circle of waits.
#pragma once

#include "runtime/base/Failure.h"
#include "runtime/base/NodeSet.h"

namespace penumbra::runtime {

/// Collective, for programs built with -fxmp-check.
void startRendezvous();

/// Collective over `set`; does nothing outside it. Unless it `blocks`, the comparison is made
/// later, during some other wait.
void meetAt(const Site *site, const char *directive, const NodeSet &set, bool blocks);

/// The same, blocking. Returns the bits that any member has set.
std::uint64_t meetAndTell(const Site *site, const char *directive, const NodeSet &set,
                          std::uint64_t bits);

/// False if waiting for a node could take for ever, since it may be in the program's own MPI_Recv.
bool mayWait();

} // namespace penumbra::runtime
