#include "runtime/base/Deadlock.h"

#include "runtime/base/Progress.h"
#include "runtime/base/Runtime.h"
#include "runtime/base/Startup.h"

#include <algorithm>
#include <sched.h>

namespace penumbra::runtime {
namespace {

/// The runtime's waits receive InRuntime together with Waiting, and MPI calls together with
/// Resumed.
enum Tag { Claim, Waiting, InRuntime, Resumed };

constexpr double secondsPerRound = 0.5;

/// The monitor's three sends to one rank.
struct Probe {
  Request waiting, inRuntime, resumed;

  bool isOver() {
    return hasCompleted(waiting) && hasCompleted(inRuntime) && hasCompleted(resumed);
  }
};

/// Whether only this job's ranks, each on the thread that waits, can end a wait.
bool isSelfContained(MPI_Comm communicator) {
  int threadLevel = 0, relation = MPI_UNEQUAL;
  MPI_Comm parent = MPI_COMM_NULL;
  MPI_Query_thread(&threadLevel);
  MPI_Comm_compare(communicator, MPI_COMM_WORLD, &relation);
  MPI_Comm_get_parent(&parent);
  return threadLevel != MPI_THREAD_MULTIPLE && relation != MPI_UNEQUAL && parent == MPI_COMM_NULL;
}

class Detector {
public:
  explicit Detector(MPI_Comm entire) : answers(isSelfContained(entire)) {
    MPI_Comm_dup(entire, communicator.out());
    reportErrorsOf(communicator);
    int rank = 0;
    MPI_Comm_rank(communicator, &rank);
    if (rank == 0)
      post(Claim, firstClaim.out());
  }
  Detector(const Detector &) = delete;
  Detector &operator=(const Detector &) = delete;

  /// Receives what is still on its way. A rank enters the barrier once its own sends have arrived.
  ~Detector() {
    for (Request barrier; barrier.empty() || !hasCompleted(barrier); sched_yield()) {
      while (tryReceiving(MPI_ANY_TAG)) {
      }
      if (barrier.empty() && hasCompleted(claim) &&
          std::all_of(probes.begin(), probes.end(), [](Probe &probe) { return probe.isOver(); }))
        MPI_Ibarrier(communicator, barrier.out());
    }
    if (!firstClaim.empty())
      cancel(firstClaim.address());
  }

  void post(Tag tag, MPI_Request *request) const {
    MPI_Irecv(nullptr, 0, MPI_CHAR, MPI_ANY_SOURCE, tag, communicator, request);
  }

  /// Returns the sender if the message had come already.
  static std::optional<int> cancel(MPI_Request *request) {
    MPI_Status status;
    int cancelled = 0;
    MPI_Cancel(request);
    MPI_Wait(request, &status); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): see post
    MPI_Test_cancelled(&status, &cancelled);
    return cancelled ? std::nullopt : std::optional(status.MPI_SOURCE);
  }

  void receive(int source, int tag) const {
    MPI_Recv(nullptr, 0, MPI_CHAR, source, tag, communicator, MPI_STATUS_IGNORE);
  }

  /// Returns the sender.
  std::optional<int> tryReceiving(int tag) const {
    MPI_Status status;
    int arrived = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, tag, communicator, &arrived, &status);
    if (!arrived)
      return std::nullopt;
    receive(status.MPI_SOURCE, status.MPI_TAG);
    return status.MPI_SOURCE;
  }

  std::optional<int> monitor();

  /// A rank that does not answer seems to be computing, and so prevents any finding.
  bool answers;

private:
  void send(int rank, Tag tag, Request &request) const {
    MPI_Issend(nullptr, 0, MPI_CHAR, rank, tag, communicator, request.out());
  }

  Communicator communicator;
  Request firstClaim; // on rank 0
  Request claim;
  bool hasClaimed = false;
  std::vector<Probe> probes; // by rank, on the monitor
  std::optional<double> nextRound;
  double lastSignOfLife = 0;
};

std::optional<int> Detector::monitor() {
  const double time = now();
  if (!nextRound)
    nextRound = time + 2 * secondsPerRound;
  if (time < *nextRound)
    return std::nullopt;
  nextRound = time + secondsPerRound;
  if (!std::exchange(hasClaimed, true))
    send(0, Claim, claim);
  if (!hasCompleted(claim))
    return std::nullopt;

  int size = 0;
  MPI_Comm_size(communicator, &size);
  probes.resize(size);
  std::optional<int> inMpiCall;
  for (int rank = size - 1; rank >= 0; --rank) {
    Probe &probe = probes[rank];
    if (!hasCompleted(probe.waiting) || hasCompleted(probe.resumed))
      lastSignOfLife = time;
    else if (!hasCompleted(probe.inRuntime))
      inMpiCall = rank;
    if (probe.isOver()) { // Waiting goes last, so that a rank that has it never waits for the rest
      send(rank, Resumed, probe.resumed);
      send(rank, InRuntime, probe.inRuntime);
      send(rank, Waiting, probe.waiting);
    }
  }
  if (time - lastSignOfLife < secondsUntilDeadlock)
    return std::nullopt;
  return inMpiCall.value_or(unknownRank);
}

Detector *answeringDetector() {
  auto *detector = findService<Detector>();
  return detector && detector->answers ? detector : nullptr;
}

} // namespace

void startDeadlockDetection(MPI_Comm communicator) { startService<Detector>(communicator); }
void stopDeadlockDetection() { stopService<Detector>(); }

std::optional<int> noteWaiting() {
  const Detector *detector = answeringDetector();
  const std::optional<int> monitor = detector ? detector->tryReceiving(Waiting) : std::nullopt;
  if (monitor)
    detector->receive(*monitor, InRuntime);
  return monitor;
}

void noteResumed(int monitor) { service<Detector>().receive(monitor, Resumed); }

std::optional<int> findDeadlockedRank() { return service<Detector>().monitor(); }

} // namespace penumbra::runtime

using namespace penumbra::runtime;

MPI_Request xmprt_begin_mpi_wait() {
  MPI_Request wait = MPI_REQUEST_NULL;
  if (const Detector *detector = answeringDetector())
    detector->post(Waiting, &wait);
  return wait; // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): the next function ends it
}

void xmprt_end_mpi_wait(MPI_Request wait) {
  if (wait == MPI_REQUEST_NULL)
    return;
  if (const std::optional<int> monitor = Detector::cancel(&wait)) {
    noteResumed(*monitor);
    service<Detector>().receive(*monitor, InRuntime);
  }
}

void xmprt_may_wait_outside_job() {
  if (Detector *detector = answeringDetector())
    detector->answers = false;
}
