#include "runtime/transform/Shuffle.h"

#include "runtime/collectives/Communicators.h"
#include "runtime/transport/RegionType.h"

#include <numeric>

namespace penumbra::runtime {
namespace {

std::vector<Index> startsOf(const std::vector<Index> &counts) {
  std::vector<Index> starts(counts.size() + 1);
  std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
  return starts;
}

} // namespace

Shuffle::Shuffle(std::vector<Index> counts)
    : communicator(communicatorOf(executingSet())), sentStarts(startsOf(counts)) {
  std::vector<Index> incoming(counts.size());
  awaitCall([&](MPI_Request *request) {
    MPI_Ialltoall(counts.data(), 1, MPI_INT64_T, incoming.data(), 1, MPI_INT64_T, *communicator,
                  request);
  });
  receivedStarts = startsOf(incoming);
}

Scratch Shuffle::send(const void *records, Index recordSize) const {
  return allToAll(records, recordSize, sentStarts, receivedStarts);
}

Scratch Shuffle::answer(const void *answers, Index answerSize) const {
  return allToAll(answers, answerSize, receivedStarts, sentStarts);
}

// Separate messages, since the displacements of MPI_Alltoallv stop at an int.
Scratch Shuffle::allToAll(const void *records, Index size, const std::vector<Index> &outgoing,
                          const std::vector<Index> &incoming) const {
  Scratch received(incoming.back() * size);
  std::vector<MPI_Request> requests;
  const auto post = [&](auto *base, const std::vector<Index> &starts, auto start) {
    for (int peer = 0; peer + 1 < static_cast<int>(starts.size()); ++peer) {
      const ByteCount bytes((starts[peer + 1] - starts[peer]) * size);
      if (bytes.count() > 0)
        start(base + starts[peer] * size, bytes.count(), bytes.type(), peer, /*tag=*/0,
              communicator->get(), &requests.emplace_back());
    }
  };
  post(received.data(), incoming, MPI_Irecv);
  post(static_cast<const std::byte *>(records), outgoing, MPI_Isend);
  waitForRequests(currentSite(), static_cast<int>(requests.size()), requests.data());
  return received;
}

} // namespace penumbra::runtime
