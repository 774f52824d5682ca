// Operations in flight, and the one way to wait.
//
// Ranks may wait for the same operations in opposite orders, so every wait drives all that are
// pending. A wait also keeps MPI progressing, yields the core when ranks outnumber cores, and ends
// the job after XMP_TIMEOUT seconds. None of that is paid for by a wait that is over at once.
#pragma once

#include "runtime/core/Failure.h"

#include <cstdint>
#include <memory>
#include <mpi.h>

namespace penumbra::runtime {

class NodeSet;

constexpr int unknownRank = -1;

/// Communication that has been started.
class Operation {
public:
  virtual ~Operation() = default;

  /// Does what can be done without blocking, and returns whether the operation is complete. Not
  /// called again after that. It may run inside any wait, and must not wait itself.
  virtual bool progress() = 0;

  /// Called once, after completion, when the program waits for this operation (or XMP ends).
  virtual void finish() {}

  /// A rank that progress depends on now, for the message after a timeout.
  virtual int awaitedRank() const { return unknownRank; }
};

/// The pauses of one wait.
class Waiter {
public:
  explicit Waiter(const Site *site) : site(site) {}
  /// Returns false once the time is up.
  bool pause();
  [[noreturn]] void timeOut(int awaitedRank) const;

private:
  const Site *site;
  std::uint64_t pauses = 0;
  double deadline = 0;
};

/// Polls `done()` until it holds. `awaitedRank()` is asked only after a timeout.
template <typename Done, typename AwaitedRank>
void waitUntil(const Site *site, Done &&done, AwaitedRank &&awaitedRank) {
  Waiter waiter(site);
  while (!done())
    if (!waiter.pause())
      waiter.timeOut(awaitedRank());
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

/// Enters a started operation in the table under `id`, which must fit an int. The table allocates
/// nothing in a steady state, and drops its reference after finish().
void addPending(const Site *site, std::int64_t id, std::shared_ptr<Operation> operation);

/// As addPending, for an operation of the runtime's own that no wait_async names. It is finished
/// and dropped as soon as it is complete.
void addBackground(const Site *site, std::shared_ptr<Operation> operation);

/// `async` as the C interface passes it: an id, or XMPRT_NONE to complete now.
void completeOrAddPending(const Site *site, std::int64_t async,
                          std::shared_ptr<Operation> operation);

/// Completes and finishes all operations with that id, if there are any.
void waitForId(const Site *site, std::int64_t id);
/// As waitForId if they are all complete; otherwise returns false.
bool testId(std::int64_t id);
/// Completes and finishes one operation early, if it is in the table.
void waitForOperation(const Site *site, const Operation &operation);
/// Completes and finishes everything in the table.
void waitForAll(const Site *site);

/// Gives each pending operation one turn.
void progressPending();
bool anyPending();

} // namespace penumbra::runtime
