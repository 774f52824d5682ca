// Blocking collectives, under the rules of Collectives.h.
//
// The members on each host combine first, then the hosts' first members, which pass the result on.
// Each of those steps is recursive doubling, or for a long vector a reduce-scatter by recursive
// halving and an all-gather. Both add in one order, which depends only on the set and its hosts:
//
//   6 members:  ((0 + 1) + (2 + 3)) + (4 + 5)     pairs are folded until a power of two remains
#pragma once

#include "runtime/base/Failure.h"
#include "runtime/base/NodeSet.h"
#include "runtime/collectives/Payload.h"

namespace penumbra::runtime {

void allReduce(const Site *site, const NodeSet &set, const Payload &payload);

/// Combines the copies of all members, given by position, in the order of allReduce. Overwrites
/// them, and returns the one that holds the result. Local.
std::byte *combineCopies(const NodeSet &set, const std::vector<std::byte *> &copies,
                         const Payload &payload);

/// For a variable of `bytes` bytes. Fails if the kind does not suit the type.
Part partFor(const Site *site, const char *name, xmprt_operator kind, xmprt_type type,
             std::size_t bytes);

} // namespace penumbra::runtime
