// Operations in flight, and the one way to wait.
//
// Ranks may wait for the same operations in opposite orders, so every wait drives all that are
// pending. A wait also keeps MPI progressing, yields the core when ranks outnumber cores, and ends
// the job after XMP_TIMEOUT seconds. None of that is paid for by a wait that is over at once.
#pragma once

#include "runtime/base/Deadlock.h"
#include "runtime/base/Failure.h"

#include <cstdint>
#include <functional>
#include <memory>
#include <mpi.h>

namespace penumbra::runtime {

constexpr int unknownRank = -1;

/// Communication that has been started.
class Operation {
public:
  virtual ~Operation() = default;

  /// Does what can be done without blocking, and returns whether the operation is complete. Not
  /// called again after that. It may run inside any wait, and must not wait itself.
  virtual bool progress() = 0;

  /// Called when the program begins to wait for this operation's id.
  virtual void awaited() {}

  /// Called once, after completion, when the program waits for this operation.
  virtual void finish() {}

  /// Called instead if XMP ends first. The program's local variables may be gone by then.
  virtual void abandon() { finish(); }

  /// A rank without which progress is impossible now. If that one has left the program, the job
  /// ends; so when in doubt, name none.
  virtual int awaitedRank() const { return unknownRank; }
};

/// The pauses of one wait.
class Waiter {
public:
  explicit Waiter(const Site *site) : site(site) {}
  Waiter(const Waiter &) = delete;
  Waiter &operator=(const Waiter &) = delete;
  ~Waiter() {
    if (monitor)
      noteResumed(*monitor);
    if (timedSince > 0)
      countWait();
  }

  /// Returns true now and then in a long wait, to ask for a call of check().
  bool pause();
  /// Ends the job if the time is up, or the awaited rank will never come.
  void check(int awaitedRank);

private:
  void countWait() const;

  const Site *site;
  double timedSince = 0;
  std::uint64_t pauses = 0;
  double began = 0, nextCheck = 0;
  int suspect = unknownRank;
  std::optional<int> monitor; // the rank that knows of this wait; see Deadlock.h
};

/// Polls `done()` until it holds. `awaitedRank()` is asked only in a long wait.
template <typename Done, typename AwaitedRank>
void waitUntil(const Site *site, Done &&done, AwaitedRank &&awaitedRank) {
  Waiter waiter(site);
  while (!done())
    if (waiter.pause())
      waiter.check(awaitedRank());
}

template <typename Done>
void waitUntil(const Site *site, Done &&done) {
  waitUntil(site, done, [] { return unknownRank; });
}

/// Drives an operation that is not in the table to its end, and finishes it.
template <typename SomeOperation>
void complete(const Site *site, SomeOperation &operation) {
  waitUntil(site, [&] { return operation.progress(); }, [&] { return operation.awaitedRank(); });
  operation.finish();
}

/// MPI_Waitall, by the rules above.
void waitForRequests(const Site *site, int count, MPI_Request *requests);

/// Enters a started operation in the table under `id`, which may be any int. The table allocates
/// nothing in a steady state, and drops its reference after finish().
void addPending(const Site *site, std::int64_t id, std::shared_ptr<Operation> operation);

/// As addPending, for an operation of the runtime's own that no wait_async names. It is finished
/// and dropped as soon as it is complete.
void addBackground(const Site *site, std::shared_ptr<Operation> operation);

/// Completes and finishes all operations with that id, if there are any.
void waitForId(const Site *site, std::int64_t id);
/// As waitForId if they are all complete; otherwise returns false.
bool testId(std::int64_t id);
/// Completes and finishes one operation early, if it is in the table.
void waitForOperation(const Site *site, const Operation &operation);
/// Completes and finishes everything in the table.
void waitForAll(const Site *site);

/// Gives each pending operation one turn, and returns whether all are complete.
bool progressPending();
bool anyPending();
/// Whether the program has yet to wait for an operation with that id.
bool isPending(std::int64_t id);

/// Runs `action` once the operations that are pending now are complete: at once if there are none.
void afterPending(std::function<void()> action);

/// Lets every wait call `poll` now and then, until XMP ends. It must not wait itself.
void serveWhileWaiting(void (*poll)());

/// For the report: the time from the first pause of each later wait to its end.
void startTimingWaits();
double secondsWaited();

/// Reads XMP_TIMEOUT.
void startProgress();
/// Abandons every operation in the table. They must be complete.
void abandonPending();

/// Wall-clock seconds since the library was loaded.
double now();

} // namespace penumbra::runtime
