// Barrier, broadcast and all-reduce over any node set, for the directives and the runtime itself.
//
// They need no communicator of the set, so no start blocks. All are collective over the set, which
// must contain the caller, and any two nodes start the ones that they share in the same order.
// Every member receives the same bits.
#pragma once

#include "runtime/base/NodeSet.h"
#include "runtime/base/Progress.h"
#include "xmprt.h"

#include <cstddef>
#include <memory>

namespace penumbra::runtime {

void barrier(const Site *site, const NodeSet &set);

/// `root` is a position in the set.
void broadcast(const Site *site, const NodeSet &set, int root, void *data, std::size_t bytes);

/// In place. `kind` is not one of the FIRST and LAST kinds.
void allReduce(const Site *site, const NodeSet &set, void *data, std::size_t count, xmprt_type type,
               xmprt_operator kind);

/// As allReduce. `data` must outlive the operation, which the caller drives or adds to the table.
std::shared_ptr<Operation> startAllReduce(const Site *site, const NodeSet &set, void *data,
                                          std::size_t count, xmprt_type type, xmprt_operator kind);

/// Whether `mine` is true on every member.
bool allAgree(const Site *site, const NodeSet &set, bool mine);

} // namespace penumbra::runtime
