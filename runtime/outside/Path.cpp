#include "runtime/outside/Path.h"

#include "runtime/base/Progress.h"
#include "runtime/base/World.h"
#include "runtime/collectives/Collectives.h"
#include "runtime/mapping/Index.h"
#include "runtime/outside/Outside.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace penumbra::runtime {
namespace {

constexpr double secondsUntilStuck = 1;

struct Position {
  std::uint64_t length = 0, hash = 0, unorderedCalls = 0;

  bool operator==(const Position &other) const {
    return length == other.length && unorderedCalls == other.unorderedCalls;
  }
};

/// The last message to each neighbour, so that none is left over.
constexpr Position farewell = {UINT64_MAX, 0, 0};

Position own;
std::array<std::uint64_t, 1024> recentHashes; // by length, modulo the size

bool contradicts(const Position &other) {
  if (other.length > own.length || own.length - other.length >= recentHashes.size())
    return false;
  return recentHashes[other.length % recentHashes.size()] != other.hash ||
         (other.length < own.length && other.unorderedCalls > own.unorderedCalls);
}

class Watch {
public:
  Watch() {
    for (const int rank : {world().rank - 1, world().rank + 1})
      if (rank >= 0 && rank < world().size)
        neighbours.push_back({rank, {}});
  }

  void whileWaiting() {
    if (now() < nextLook)
      return;
    nextLook = now() + secondsUntilStuck;
    if (!(std::exchange(atLastLook, own) == own))
      return;
    if (!(own == told))
      tell(told = own);
    listen();
  }

  void leave() {
    nextLook = INFINITY;
    tell(farewell);
    waitUntil(nullptr, [&] {
      listen();
      return std::all_of(neighbours.begin(), neighbours.end(),
                         [](const Neighbour &neighbour) { return neighbour.position == farewell; });
    });
  }

private:
  struct Neighbour {
    int rank;
    Position position;
  };

  void tell(const Position &position) const {
    for (const Neighbour &neighbour : neighbours)
      MPI_Send(&position, sizeof position, MPI_BYTE, neighbour.rank, 0, communicator);
  }

  bool hasMessage(int rank) const {
    int arrived = 0;
    MPI_Iprobe(rank, 0, communicator, &arrived, MPI_STATUS_IGNORE);
    return arrived != 0;
  }

  void listen() {
    for (auto &[rank, position] : neighbours) {
      while (hasMessage(rank))
        MPI_Recv(&position, sizeof position, MPI_BYTE, rank, 0, communicator, MPI_STATUS_IGNORE);
      if (contradicts(position))
        failForPartingWays(fmt::format("this rank and rank {} wait in different places", rank));
    }
  }

  Communicator communicator = duplicateEntire();
  std::vector<Neighbour> neighbours;
  Position atLastLook, told;
  double nextLook = 0;
};

} // namespace

void notePassed(std::uint64_t value) {
  own.hash = hashCombine(own.hash + 1, value); // so that a zero leaves a trace
  recentHashes[++own.length % recentHashes.size()] = own.hash;
}

std::uint64_t pathHash() { return own.hash; }

void noteUnorderedCall() { ++own.unorderedCalls; }

void startWatchingPaths() {
  startService<Watch>();
  serveWhileWaiting([] { service<Watch>().whileWaiting(); });
}

void stopWatchingPaths() {
  barrier(nullptr, world().entire);
  service<Watch>().leave();
}

void failForPartingWays(std::string_view evidence) {
  fail(nullptr,
       "the ranks have parted ways: {}. Under -fxmp-parallelize, what the program does must not "
       "depend on addresses, uninitialised memory or the timing of threads",
       evidence);
}

} // namespace penumbra::runtime
