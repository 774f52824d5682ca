// `datatype`: derived datatypes on persistent requests, one per neighbour and direction.
//
//   edge --MPI, which packs as it sees fit--> halo
//
// A request is tied to addresses, so a few sets of them are kept: a program that swaps or rotates
// its buffers makes no new ones in its steady state.
#include "runtime/exchange/methods/Method.h"
#include "runtime/transport/Messaging.h"
#include "runtime/transport/RegionType.h"

#include <algorithm>

namespace penumbra::runtime {
namespace {

constexpr std::size_t mostBindings = 16;

/// The persistent requests for one list of addresses: the receives, then the sends.
struct Binding {
  explicit Binding(Addresses arrays) : arrays(std::move(arrays)) {}
  Binding(const Binding &) = delete;
  Binding &operator=(const Binding &) = delete;
  ~Binding() {
    for (MPI_Request &request : requests)
      MPI_Request_free(&request);
  }

  Addresses arrays;
  std::vector<Datatype> types;
  std::vector<MPI_Request> requests;
  std::vector<int> peers;
  int receiveCount = 0;
};

/// One side of all the parts, as a type whose displacements count from `base`.
Datatype typeOf(const ArrayParts &parts, int ArrayPart::*array,
                std::vector<Region> (*side)(const Pieces &), const Addresses &arrays,
                std::byte *&base) {
  base = arrays[parts.front().*array];
  if (parts.size() == 1)
    return regionType(side(parts.front().pieces), parts.front().elementSize);
  MPI_Aint origin = 0;
  MPI_Get_address(base, &origin);
  TypeSequence sequence;
  for (const ArrayPart &part : parts) {
    MPI_Aint address = 0;
    MPI_Get_address(arrays[part.*array], &address);
    sequence.append(regionType(side(part.pieces), part.elementSize), address - origin);
  }
  return committed(sequence.join());
}

class DatatypeExchange final : public Exchange {
public:
  explicit DatatypeExchange(const Route &route) : route(route) {}

  void start(const Addresses &arrays) override {
    select(arrays);
    Binding &binding = *bindings.front();
    const int count = static_cast<int>(binding.requests.size());
    // MPI_Startall may start its requests in any order.
    const int first = route.options.has(Option::LateReceives) ? binding.receiveCount : 0;
    for (int k = 0; k < count; ++k)
      MPI_Start(&binding.requests[(first + k) % count]);
  }

  bool progress() override {
    std::vector<MPI_Request> &requests = bindings.front()->requests;
    int complete = 0;
    MPI_Testall(static_cast<int>(requests.size()), requests.data(), &complete, MPI_STATUSES_IGNORE);
    return complete != 0;
  }

  int awaitedRank() const override {
    const Binding &binding = *bindings.front();
    for (std::size_t k = 0; k < binding.requests.size(); ++k) {
      int complete = 0;
      MPI_Request_get_status(binding.requests[k], &complete, MPI_STATUS_IGNORE);
      if (complete == 0)
        return binding.peers[k];
    }
    return unknownRank;
  }

  int messages() const override { return countSenders(route.links); }
  std::unique_ptr<Exchange> sibling() const override {
    return std::make_unique<DatatypeExchange>(route);
  }

private:
  /// Brings the binding for `arrays` to the front.
  void select(const Addresses &arrays) {
    const auto found = std::find_if(bindings.begin(), bindings.end(),
                                    [&](const auto &binding) { return binding->arrays == arrays; });
    if (found != bindings.end()) {
      std::rotate(bindings.begin(), found, found + 1);
      return;
    }
    if (bindings.size() == mostBindings)
      bindings.pop_back();
    bindings.insert(bindings.begin(), makeBinding(arrays));
  }

  std::unique_ptr<Binding> makeBinding(const Addresses &arrays) const {
    auto binding = std::make_unique<Binding>(arrays);
    const auto addAll = [&](ArrayParts PeerLink::*direction, int ArrayPart::*array, auto side,
                            auto initialize) {
      for (const PeerLink &link : route.links) {
        if ((link.*direction).empty())
          continue;
        std::byte *base = nullptr;
        binding->types.push_back(typeOf(link.*direction, array, side, arrays, base));
        binding->peers.push_back(link.peer);
        initialize(base, 1, binding->types.back(), link.peer, DataTag, messageCommunicator(),
                   &binding->requests.emplace_back());
      }
    };
    addAll(&PeerLink::receives, &ArrayPart::target, targetsOf, MPI_Recv_init);
    binding->receiveCount = static_cast<int>(binding->requests.size());
    addAll(&PeerLink::sends, &ArrayPart::source, sourcesOf, MPI_Send_init);
    return binding;
  }

  const Route &route;
  std::vector<std::unique_ptr<Binding>> bindings; // the most recently used first
};

std::unique_ptr<Exchange> create(const Route &route) {
  return std::make_unique<DatatypeExchange>(route);
}

} // namespace

extern const Method datatypeMethod{"datatype", {Option::LateReceives}, create};

} // namespace penumbra::runtime
