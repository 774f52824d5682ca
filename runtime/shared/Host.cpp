#include "runtime/shared/Host.h"

#include "runtime/core/Mpi.h"
#include "runtime/shared/PeerSegments.h"

#include <sched.h>

#include <algorithm>
#include <array>
#include <system_error>

namespace penumbra::runtime {
namespace {

struct Host {
  std::vector<int> ranks{0};
  bool sharesMemory = false;
  std::string whyNotShared = "XMP has not started";
  int cores = 1;
  bool crowded = false;
};

// Never destroyed: the runtime may stop from an exit handler.
Host &host() {
  static auto *const state = new Host;
  return *state;
}

/// What each rank tells the others of its host.
struct Resident {
  int rank = 0;
  SegmentName segment;
  cpu_set_t cores{};
};

/// Each core counts in equal parts for the ranks that may run on it.
double shareOfCores(const Resident &resident, const std::vector<Resident> &all) {
  double share = 0;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    const auto mayUse = [core](const Resident &other) { return CPU_ISSET(core, &other.cores); };
    if (mayUse(resident))
      share += 1.0 / static_cast<double>(std::count_if(all.begin(), all.end(), mayUse));
  }
  return share;
}

void divideCores(const Resident &self, const std::vector<Resident> &all) {
  constexpr double rounding = 1e-6;
  const double share = shareOfCores(self, all) + rounding;
  host().cores = std::max(1, static_cast<int>(share));
  host().crowded = share < 1;
}

/// Returns the reason if `action` fails, or else nothing.
template <typename Action>
std::string attempt(Action action) {
  try {
    action();
    return {};
  } catch (const std::system_error &error) {
    return error.what();
  }
}

} // namespace

void startHost(MPI_Comm world) {
  Resident self;
  MPI_Comm_rank(world, &self.rank);
  sched_getaffinity(0, sizeof self.cores, &self.cores);
  std::string problem = attempt([&] { self.segment = createOwnSegment(); });

  Communicator local;
  MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, self.rank, MPI_INFO_NULL, local.out());
  int count = 0;
  MPI_Comm_size(local, &count);
  std::vector<Resident> all(count);
  MPI_Allgather(&self, sizeof self, MPI_BYTE, all.data(), sizeof self, MPI_BYTE, local);

  host().ranks.clear();
  for (const Resident &resident : all) {
    host().ranks.push_back(resident.rank);
    if (problem.empty())
      problem = attempt([&] { addPeerSegment(resident.rank, resident.segment); });
  }
  divideCores(self, all);

  std::array<int, 2> anyRank{problem.empty() ? 0 : 1, host().crowded ? 1 : 0};
  MPI_Allreduce(MPI_IN_PLACE, anyRank.data(), anyRank.size(), MPI_INT, MPI_MAX, local);
  host().sharesMemory = anyRank[0] == 0;
  host().crowded = anyRank[1] != 0;
  host().whyNotShared = problem.empty() ? "another rank of this host cannot share memory" : problem;
}

void stopHost() {
  dropPeerSegments();
  host() = Host();
}

const std::vector<int> &hostRanks() { return host().ranks; }

bool isOnThisHost(int rank) {
  return std::binary_search(host().ranks.begin(), host().ranks.end(), rank);
}

bool hostSharesMemory() { return host().sharesMemory; }
const std::string &whyNoSharedMemory() { return host().whyNotShared; }
int coresOfThisRank() { return host().cores; }
bool ranksOutnumberCores() { return host().crowded; }

} // namespace penumbra::runtime
