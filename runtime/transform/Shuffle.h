// An all-to-all of fixed-size records among the executing nodes, for procedures in which
// the data decides where an element goes. Everything here is collective over the executing node
// set.
#pragma once

#include "runtime/base/Progress.h"
#include "runtime/base/World.h"
#include "runtime/memory/Scratch.h"

namespace penumbra::runtime {

class Shuffle {
public:
  /// `counts[p]` records go to the node at position p.
  explicit Shuffle(std::vector<Index> counts);

  Index sentCount() const { return sentStarts.back(); }
  Index receivedCount() const { return receivedStarts.back(); }
  /// Where the records for position p begin. Records are grouped by position, sent or received.
  Index firstSentTo(int position) const { return sentStarts[position]; }

  Scratch send(const void *records, Index recordSize) const;
  /// The way back: one answer per received record, which arrives in the place of the sent one.
  Scratch answer(const void *answers, Index answerSize) const;

private:
  Scratch allToAll(const void *records, Index size, const std::vector<Index> &outgoing,
                   const std::vector<Index> &incoming) const;

  SharedCommunicator communicator;
  std::vector<Index> sentStarts, receivedStarts; // by position, then the total
};

/// Runs a non-blocking MPI call, `start(request)`, to its end while other operations progress.
template <class Start>
void awaitCall(Start start) {
  MPI_Request request = MPI_REQUEST_NULL;
  start(&request);
  waitForRequests(currentSite(), 1, &request);
}

} // namespace penumbra::runtime
