#include "runtime/base/Host.h"

#include "runtime/base/Runtime.h"
#include "runtime/base/World.h"

#include <sched.h>

#include <algorithm>

namespace penumbra::runtime {
namespace {

/// Each core counts in equal parts for the ranks that may run on it.
double shareOfCores(MPI_Comm host) {
  cpu_set_t own{};
  sched_getaffinity(0, sizeof own, &own);
  const std::vector<cpu_set_t> all = gatherFromAll(host, own);
  double share = 0;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    const auto mayUse = [core](const cpu_set_t &cores) { return CPU_ISSET(core, &cores); };
    if (mayUse(own))
      share += 1.0 / static_cast<double>(std::count_if(all.begin(), all.end(), mayUse));
  }
  return share;
}

struct Host {
  Host() {
    constexpr double rounding = 1e-6;
    MPI_Comm_split_type(world().communicator, MPI_COMM_TYPE_SHARED, world().rank, MPI_INFO_NULL,
                        communicator.out());
    ranks = gatherFromAll(communicator, world().rank);
    const double share = shareOfCores(communicator) + rounding;
    cores = std::max(1, static_cast<int>(share));
    isOversubscribed = !holdsOnAll(communicator, share >= 1);
  }

  Communicator communicator;
  std::vector<int> ranks;
  int cores;
  bool isOversubscribed;
};

} // namespace

void startHost() {
  const std::vector<int> &ranks = startService<Host>().ranks;
  if (static_cast<int>(ranks.size()) < world().size)
    numberHosts(gatherFromAll(world().communicator, ranks.front()));
}

const std::vector<int> &hostRanks() { return service<Host>().ranks; }
MPI_Comm hostCommunicator() { return service<Host>().communicator; }

bool isOnThisHost(int rank) {
  return std::binary_search(hostRanks().begin(), hostRanks().end(), rank);
}

int coresOfThisRank() { return findService<Host>() ? service<Host>().cores : 1; }
bool ranksOutnumberCores() { return service<Host>().isOversubscribed; }

} // namespace penumbra::runtime
