// Asynchronous collectives, under the rules of Collectives.h.
//
// Once started, one must complete on a node while its peers sit in the program's own MPI calls, so
// no node may have to pass data on. In a small set each node therefore sends straight to all that
// need its data, and combines in the order of the blocking form. A large set uses MPI's
// non-blocking collectives, which MPI advances itself; the first on a subset waits for its members
// to form a communicator.
#pragma once

#include "runtime/base/NodeSet.h"
#include "runtime/base/Progress.h"
#include "runtime/collectives/Payload.h"

namespace penumbra::runtime {

/// Collective.
void startAsyncCollectives();

enum class AsyncRoute { Direct, MpiCollective };

/// A fixed rule, which bounds a node's messages and memory.
AsyncRoute asyncRouteFor(int members, std::size_t bytes);

/// The variables are written by finish(), so never if the program ends without waiting.
std::shared_ptr<Operation> startAllReduce(const NodeSet &set, Bundle bundle, AsyncRoute route);
std::shared_ptr<Operation> startBroadcast(const NodeSet &set, int root, Bundle bundle,
                                          AsyncRoute route);

} // namespace penumbra::runtime
