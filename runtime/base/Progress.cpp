#include "runtime/base/Progress.h"

#include "runtime/base/Control.h"
#include "runtime/base/Host.h"
#include "runtime/base/Settings.h"
#include "runtime/base/World.h"
#include "xmprt.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <sched.h>
#include <vector>

namespace penumbra::runtime {
namespace {

constexpr std::int64_t background = XMPRT_NONE;

constexpr std::uint64_t pausesPerMpiCall = 64;
/// After some tens of microseconds a yield costs nothing by comparison, and other jobs may need it.
constexpr std::uint64_t pausesBeforeYielding = 1024;
constexpr double secondsPerCheck = 0.5;

struct Entry {
  std::uint64_t serial;
  std::int64_t id;
  const Site *site;
  std::shared_ptr<Operation> operation;
  bool complete;
};

struct Progress {
  /// In order of starting. An operation may add another while it runs, so walk it by index.
  std::vector<Entry> table;
  std::uint64_t nextSerial = 0;
  std::optional<double> timeout = secondsSetting("XMP_TIMEOUT");
  bool alwaysYields = ranksOutnumberCores();
  void (*poll)() = nullptr;
  std::optional<double> secondsWaited; // absent unless waits are timed
};

Progress &state() { return service<Progress>(); }
std::vector<Entry> &table() { return state().table; }

/// Not by <chrono>: under -fxmp-parallelize, libstdc++ may be reading the program's shared clock.
std::chrono::nanoseconds monotonicTime() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

const std::chrono::nanoseconds loadTime = monotonicTime();

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

void progressMpi() {
  int arrived = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, world().communicator, &arrived, MPI_STATUS_IGNORE);
  if (state().poll)
    state().poll();
}

bool advance(std::size_t index) {
  if (!table()[index].complete) {
    const AtSite at(table()[index].site);
    const bool complete = table()[index].operation->progress();
    table()[index].complete = complete;
  }
  return table()[index].complete;
}

Entry take(std::size_t index) {
  Entry entry = std::move(table()[index]);
  table().erase(table().begin() + static_cast<std::ptrdiff_t>(index));
  return entry;
}

void retire(std::size_t index) {
  const Entry entry = take(index);
  const AtSite at(entry.site);
  entry.operation->finish();
}

/// Retires the matching operations in order of starting, as far as they are complete. Returns the
/// one that it stopped at, or null.
template <typename Matches>
const Operation *retireMatching(Matches matches) {
  for (;;) {
    const std::size_t index =
        std::find_if(table().begin(), table().end(), matches) - table().begin();
    if (index == table().size())
      return nullptr;
    if (!advance(index))
      return table()[index].operation.get();
    retire(index);
  }
}

template <typename Matches>
void waitForMatching(const Site *site, Matches matches) {
  waitUntil(
      site, [&] { return retireMatching(matches) == nullptr; },
      [&] {
        const Operation *first = retireMatching(matches);
        return first ? first->awaitedRank() : unknownRank;
      });
}

void add(const Site *site, std::int64_t id, std::shared_ptr<Operation> operation) {
  table().push_back({state().nextSerial++, id, site, std::move(operation), false});
}

class DeferredAction : public Operation {
public:
  explicit DeferredAction(std::function<void()> action) : action(std::move(action)) {}

  bool progress() override {
    return std::none_of(table().begin(), table().end(), [&](const Entry &entry) {
      return entry.serial < serial && entry.id != background && !entry.complete;
    });
  }
  void finish() override { action(); }

private:
  std::function<void()> action;
  std::uint64_t serial = state().nextSerial;
};

} // namespace

double now() { return std::chrono::duration<double>(monotonicTime() - loadTime).count(); }

void startTimingWaits() { state().secondsWaited = 0; }
double secondsWaited() { return state().secondsWaited.value_or(0); }

void Waiter::countWait() const { state().secondsWaited = secondsWaited() + (now() - timedSince); }

bool Waiter::pause() {
  if (pauses == 0 && state().secondsWaited)
    timedSince = now();
  if (!table().empty())
    progressPending();
  ++pauses;
  if (!state().alwaysYields && pauses % pausesPerMpiCall != 0) {
    relax();
    return false;
  }
  progressMpi();
  if (!state().alwaysYields && pauses < pausesBeforeYielding)
    return false;
  sched_yield();
  const double time = now();
  if (began == 0) {
    began = time;
    nextCheck = time + std::min(secondsPerCheck, state().timeout.value_or(secondsPerCheck));
  }
  return time >= nextCheck;
}

void Waiter::check(int awaitedRank) {
  // The job may be about to be killed. But when a serial program flushes is part of its output.
  if (!(programNeeds() & XMPRT_NEEDS_SERIAL))
    std::fflush(stdout);
  const std::optional<double> &timeout = state().timeout;
  if (timeout && now() - began >= *timeout)
    fail(site, "still waiting for {} after {} s (XMP_TIMEOUT)",
         awaitedRank == unknownRank ? "other ranks" : fmt::format("rank {}", awaitedRank),
         *timeout);
  nextCheck = now() + secondsPerCheck;
  if (!monitor)
    monitor = noteWaiting();
  // Twice in a row, so that whatever the rank sent before it left has arrived.
  const bool left = awaitedRank != unknownRank && hasLeft(awaitedRank);
  if (left && suspect == awaitedRank)
    reportStranded(awaitedRank, site ? site : currentSite());
  suspect = left ? awaitedRank : unknownRank;
}

void waitForRequests(const Site *site, int count, MPI_Request *requests) {
  waitUntil(site, [&] {
    int complete = 0;
    MPI_Testall(count, requests, &complete, MPI_STATUSES_IGNORE);
    return complete != 0;
  });
}

void addPending(const Site *site, std::int64_t id, std::shared_ptr<Operation> operation) {
  add(site, id, std::move(operation));
}

void addBackground(const Site *site, std::shared_ptr<Operation> operation) {
  add(site, background, std::move(operation));
}

void waitForId(const Site *site, std::int64_t id) {
  for (const Entry &entry : table())
    if (entry.id == id)
      entry.operation->awaited();
  waitForMatching(site, [id](const Entry &entry) { return entry.id == id; });
}

bool testId(std::int64_t id) {
  if (!progressPending())
    progressMpi();
  if (std::any_of(table().begin(), table().end(),
                  [id](const Entry &entry) { return entry.id == id && !entry.complete; }))
    return false;
  waitForId(nullptr, id);
  return true;
}

void waitForOperation(const Site *site, const Operation &operation) {
  waitForMatching(site, [&](const Entry &entry) { return entry.operation.get() == &operation; });
}

void waitForAll(const Site *site) {
  waitForMatching(site, [](const Entry &) { return true; });
}

bool progressPending() {
  bool allComplete = true;
  for (std::size_t index = 0; index < table().size();) {
    const bool complete = advance(index);
    allComplete = allComplete && complete;
    if (complete && table()[index].id == background)
      retire(index);
    else
      ++index;
  }
  return allComplete;
}

bool anyPending() { return findService<Progress>() && !table().empty(); }

bool isPending(std::int64_t id) {
  return std::any_of(table().begin(), table().end(),
                     [id](const Entry &entry) { return entry.id == id; });
}

void afterPending(std::function<void()> action) {
  if (!anyPending() || progressPending())
    action();
  else
    addBackground(currentSite(), std::make_shared<DeferredAction>(std::move(action)));
}

void serveWhileWaiting(void (*poll)()) { state().poll = poll; }

void startProgress() { startService<Progress>(); }

void abandonPending() {
  state().poll = nullptr;
  while (!table().empty()) {
    const Entry entry = take(0);
    const AtSite at(entry.site);
    entry.operation->abandon();
  }
}

} // namespace penumbra::runtime
