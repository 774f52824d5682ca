// How OneSided.cpp starts the two back ends. Internal to this folder; all of it is collective.
#pragma once

#include "runtime/base/Mpi.h"
#include "runtime/onesided/OneSided.h"

namespace penumbra::runtime {

/// On all ranks a layer, or on all ranks the reason why there is none.
struct BackEnd {
  std::unique_ptr<OneSided> layer;
  std::string whyNot;
};

BackEnd startMpiBackEnd(Communicator communicator);

/// Not collective. Open MPI 4's memory hooks and those of OpenSHMEM's UCX crash a process that has
/// both, as it ends.
bool memoryHooksClashWithShmem();

/// These two exist only in a build with OpenSHMEM.
BackEnd startShmemBackEnd(Communicator communicator, std::size_t blockBytes);
void finalizeShmem();

} // namespace penumbra::runtime
