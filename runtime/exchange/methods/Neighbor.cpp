// `neighbor`: one MPI-3 neighbourhood collective per call.
//
//   edge --pack--> buffer --MPI_Ineighbor_alltoallw--> buffer --unpack--> halo
//
// Graph communicators are cached by neighbour set. Making one blocks, which an asynchronous start
// must not. So those use a complete graph, made at start-up for small jobs, with empty messages to
// the ranks that are no neighbours. Where that does not serve, they are left to another method.
#include "runtime/base/Runtime.h"
#include "runtime/base/World.h"
#include "runtime/collectives/Collectives.h"
#include "runtime/collectives/Communicators.h"
#include "runtime/exchange/methods/Method.h"
#include "runtime/transport/Messaging.h"
#include "runtime/transport/RegionType.h"

#include <algorithm>
#include <deque>
#include <unordered_map>

namespace penumbra::runtime {
namespace {

constexpr int largestCompleteGraph = 64;
constexpr std::size_t mostGraphsPerNodeSet = 8;

struct Graph {
  std::vector<int> neighbors; ///< ranks of the entire set, ascending
  Communicator communicator;
};

using SharedGraph = std::shared_ptr<const Graph>;

struct Graphs {
  SharedGraph complete;
  /// Each list has the same communicators in the same order on all members, the newest first.
  std::unordered_map<NodeSet, std::deque<SharedGraph>, NodeSetHash> byMembers;
};

/// Collective over `members`.
SharedGraph makeGraph(const NodeSet &members, std::vector<int> neighbors) {
  std::vector<int> positions;
  for (const int rank : neighbors)
    positions.push_back(members.positionOf(rank));
  const int degree = static_cast<int>(positions.size());
  positions.push_back(0); // some MPIs refuse a null array, even an empty one
  auto graph = std::make_shared<Graph>();
  graph->neighbors = std::move(neighbors);
  MPI_Dist_graph_create_adjacent(*communicatorOf(members), degree, positions.data(), MPI_UNWEIGHTED,
                                 degree, positions.data(), MPI_UNWEIGHTED, MPI_INFO_NULL,
                                 /*reorder=*/0, graph->communicator.out());
  return graph;
}

/// Collective over the members: a cached graph serves only if it fits every one of them.
SharedGraph graphFor(const Route &route) {
  std::vector<int> neighbors;
  for (const PeerLink &link : route.links)
    neighbors.push_back(link.peer);
  std::deque<SharedGraph> &cached = localService<Graphs>().byMembers[route.members];
  std::uint32_t fitting = 0;
  for (std::size_t k = 0; k < cached.size(); ++k)
    fitting |= (cached[k]->neighbors == neighbors ? 1U : 0U) << k;
  allReduce(currentSite(), route.members, &fitting, 1, XMPRT_UINT32, XMPRT_BIT_AND);
  if (fitting != 0)
    return cached[__builtin_ctz(fitting)];
  if (cached.size() == mostGraphsPerNodeSet)
    cached.pop_back();
  return cached.emplace_front(makeGraph(route.members, std::move(neighbors)));
}

/// One direction's arguments of the collective, with an entry per neighbour and one to spare.
struct Side {
  explicit Side(std::size_t degree)
      : counts(degree + 1), displacements(degree + 1), types(degree + 1, MPI_BYTE) {}

  void add(std::size_t neighbor, Copier copier) {
    const ByteCount &size = sizes.emplace_back(copier.bytes());
    counts[neighbor] = size.count();
    types[neighbor] = size.type();
    displacements[neighbor] = bytes;
    copiers.emplace_back(bytes, std::move(copier));
    bytes += inCacheLines(copiers.back().second.bytes());
  }

  std::vector<int> counts;
  std::vector<MPI_Aint> displacements;
  std::vector<MPI_Datatype> types;
  std::vector<ByteCount> sizes;
  std::vector<std::pair<Index, Copier>> copiers; ///< with their offsets in the buffer
  Index bytes = 0;
  SharedBlock buffer;
};

class NeighborExchange final : public Exchange {
public:
  NeighborExchange(const Route &route, SharedGraph sharedGraph)
      : route(route), graph(std::move(sharedGraph)), out(graph->neighbors.size()),
        in(graph->neighbors.size()) {
    const std::vector<int> &neighbors = graph->neighbors;
    for (const PeerLink &link : route.links) {
      const std::size_t neighbor =
          std::lower_bound(neighbors.begin(), neighbors.end(), link.peer) - neighbors.begin();
      out.add(neighbor, Copier::packing(link.sends, *route.threading));
      in.add(neighbor, Copier::unpacking(link.receives, *route.threading));
    }
    out.buffer = allocateBuffer(out.bytes);
    in.buffer = allocateBuffer(in.bytes);
  }

  void start(const Addresses &addresses) override {
    arrays = &addresses;
    for (const auto &[offset, copier] : out.copiers)
      copier.pack(out.buffer->data + offset, addresses);
    MPI_Ineighbor_alltoallw(out.buffer->data, out.counts.data(), out.displacements.data(),
                            out.types.data(), in.buffer->data, in.counts.data(),
                            in.displacements.data(), in.types.data(), graph->communicator,
                            request.out());
  }

  bool progress() override {
    if (!hasCompleted(request))
      return false;
    for (const auto &[offset, copier] : in.copiers)
      copier.unpack(*arrays, in.buffer->data + offset);
    return true;
  }

  // MPI does not say which neighbour is missing.
  int awaitedRank() const override {
    return route.links.size() == 1 ? route.links.front().peer : unknownRank;
  }

  int messages() const override { return countSenders(route.links); }
  std::unique_ptr<Exchange> sibling() const override {
    return std::make_unique<NeighborExchange>(route, graph);
  }

private:
  const Route &route;
  SharedGraph graph;
  Side out, in;
  const Addresses *arrays = nullptr;
  Request request;
};

std::unique_ptr<Exchange> create(const Route &route) {
  return std::make_unique<NeighborExchange>(
      route, route.style.async ? localService<Graphs>().complete : graphFor(route));
}

bool servesAsync(const NodeSet &members) {
  return members.size() == 1 || (localService<Graphs>().complete && members.size() == world().size);
}

std::string prepare() {
  if (world().size > largestCompleteGraph || localService<Graphs>().complete)
    return {};
  std::vector<int> others = world().entire.ranks();
  others.erase(others.begin() + world().rank);
  localService<Graphs>().complete = makeGraph(world().entire, std::move(others));
  return {};
}

} // namespace

extern const Method neighborMethod{
    "neighbor", {}, create, /*withinHostOnly=*/false, /*collective=*/true, servesAsync, prepare};

} // namespace penumbra::runtime
