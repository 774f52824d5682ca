// Brings what every rank has noted to rank 0, at the end of a run.
#pragma once

#include "runtime/base/Mpi.h"

#include <functional>

namespace penumbra::runtime {

/// Merges along a binomial tree, so that no rank holds more than two texts. `add` takes in the text
/// of some higher ranks, and `encode` gives all that this rank has so far. Collective over all
/// ranks.
void mergeOverRanks(MPI_Comm communicator, const std::function<std::string()> &encode,
                    const std::function<void(const std::string &)> &add);

} // namespace penumbra::runtime
