#include "runtime/base/Control.h"

#include "runtime/base/Deadlock.h"
#include "runtime/base/Progress.h"
#include "runtime/base/Runtime.h"
#include "runtime/base/World.h"

#include <algorithm>
#include <cstdio>
#include <map>
#include <thread>

namespace penumbra::runtime {
namespace {

enum Tag { Failed, Watch, Stranded };

/// How long a rank with a failure status lets the others finish what they are printing.
constexpr double graceSeconds = 5;

struct Control {
  explicit Control(MPI_Comm entire) {
    MPI_Comm_dup(entire, communicator.out());
    reportErrorsOf(communicator);
  }

  Communicator communicator;
  std::map<int, Request> watches;
};

Control *control() { return findService<Control>(); }

bool hasArrived(Tag tag, MPI_Status &status) {
  int arrived = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, tag, control()->communicator, &arrived, &status);
  return arrived != 0;
}

std::string receiveText(const MPI_Status &status) {
  int length = 0;
  MPI_Get_count(&status, MPI_CHAR, &length);
  std::string text(length, '\0');
  MPI_Recv(text.data(), length, MPI_CHAR, status.MPI_SOURCE, status.MPI_TAG,
           control()->communicator, MPI_STATUS_IGNORE);
  return text;
}

const char *pastTenseOf(Departure::Cause cause) {
  return cause == Departure::Cause::Exit             ? "called exit"
         : cause == Departure::Cause::ReturnFromMain ? "returned from main"
                                                     : "ended XMP";
}

[[noreturn]] void endForStranded(Departure departure, int rank, const std::string &place) {
  // Calling exit(0) is a decision. Reaching the end of the program too soon is a mistake.
  const bool deliberate = departure.status != 0 || departure.cause == Departure::Cause::Exit;
  endJob(deliberate ? departure.status : 1,
         fmt::format("{}: {} on rank {}: waiting for rank {}, which has {} (status {})",
                     place.empty() ? "xmp" : place, deliberate ? "note" : "error", rank,
                     world().rank, pastTenseOf(departure.cause), departure.status));
}

[[noreturn]] void endForDeadlock(Departure departure, int rank) {
  endJob(1,
         fmt::format("xmp: error{}, but rank {} has {} (status {}), and no rank has done "
                     "anything but wait for {} s",
                     rank == unknownRank ? ": ranks are waiting in a directive"
                                         : fmt::format(" on rank {}: waiting in an MPI call", rank),
                     world().rank, pastTenseOf(departure.cause), departure.status,
                     secondsUntilDeadlock));
}

void answerOthers(Departure departure) {
  MPI_Status status;
  while (hasArrived(Watch, status))
    receiveText(status);
  if (hasArrived(Stranded, status))
    endForStranded(departure, status.MPI_SOURCE, receiveText(status));
}

bool allWatchesReceived() {
  return std::all_of(control()->watches.begin(), control()->watches.end(),
                     [](auto &watch) { return hasCompleted(watch.second); });
}

} // namespace

void startControl(MPI_Comm communicator) {
  startService<Control>(communicator);
  startDeadlockDetection(communicator);
}

void announceFailure() {
  if (!control())
    return;
  int size = 0;
  MPI_Comm_size(control()->communicator, &size);
  for (int rank = 0; rank < size; ++rank) {
    Request notice;
    MPI_Isend(nullptr, 0, MPI_CHAR, rank, Failed, control()->communicator, notice.out());
  }
}

bool failureAnnounced() {
  MPI_Status status;
  // A probe may only fetch the message that the next one finds.
  for (int probe = 0; control() && probe < 2; ++probe)
    if (hasArrived(Failed, status))
      return true;
  return false;
}

bool hasLeft(int rank) {
  if (!control())
    return false;
  const auto [watch, isNew] = control()->watches.try_emplace(rank);
  if (isNew)
    MPI_Issend(nullptr, 0, MPI_CHAR, rank, Watch, control()->communicator, watch->second.out());
  return hasCompleted(watch->second);
}

void reportStranded(int leftRank, const Site *site) {
  const std::string place = describe(site);
  MPI_Send(place.data(), static_cast<int>(place.size()), MPI_CHAR, leftRank, Stranded,
           control()->communicator);
}

void meetForDeparture(Departure departure) {
  std::fflush(nullptr);
  const double began = now();
  Request barrier;
  waitUntil(nullptr, [&] {
    const double waited = now() - began;
    if (departure.status != 0 && waited > graceSeconds)
      endJob(departure.status, fmt::format("xmp: note on rank {}: ending the job with status {}",
                                           world().rank, departure.status));
    if (waited > 0.01) // leave the core to the ranks that still work
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    if (const std::optional<int> rank = findDeadlockedRank())
      endForDeadlock(departure, *rank);
    if (!progressPending())
      return false;
    answerOthers(departure);
    if (barrier.empty() && allWatchesReceived())
      MPI_Ibarrier(control()->communicator, barrier.out());
    return !barrier.empty() && hasCompleted(barrier);
  });
  stopDeadlockDetection();
  stopService<Control>();
}

} // namespace penumbra::runtime
