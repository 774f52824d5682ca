#include "runtime/transform/ElementAccess.h"

#include "runtime/transform/Shuffle.h"

#include <cstring>
#include <unordered_map>

namespace penumbra::runtime {
namespace {

PerDimension<Index> indicesOf(Index element, const Layout &layout) {
  PerDimension<Index> indices{};
  for (int d = layout.rank() - 1; d > 0; --d) {
    indices[d] = element % layout.dimension(d).extent;
    element /= layout.dimension(d).extent;
  }
  indices[0] = element;
  return indices;
}

enum class Replicas : unsigned char { One, All };

/// The positions in the executing set at which elements are found.
class Destinations {
public:
  Destinations(const DistributedArray &array, Replicas replicas)
      : whole(array.whole()), replicas(replicas) {}

  const std::vector<int> &of(Index element) {
    static const std::vector<int> nowhere;
    if (element == noElement)
      return nowhere;
    const int node = whole.layout.firstOwner(indicesOf(element, whole.layout));
    const auto [entry, isNew] = byNode.try_emplace(node);
    if (isNew)
      entry->second = positionsOf(node);
    return entry->second;
  }

private:
  std::vector<int> positionsOf(int node) const {
    const NodeSet &executing = executingSet();
    if (replicas == Replicas::One)
      return {executing.positionOf(whole.supplier(node, world().rank, executing))};
    std::vector<int> positions;
    for (const ArraySection::Holder copy : whole.copiesOf(node))
      if (executing.contains(copy.rank))
        positions.push_back(executing.positionOf(copy.rank));
    return positions;
  }

  ArraySection whole;
  Replicas replicas;
  std::unordered_map<int, std::vector<int>> byNode;
};

/// The accesses of all nodes, delivered to the owners of their elements.
struct Requests {
  Shuffle shuffle;
  std::vector<Index> origins; ///< for each sent request, its place in the caller's list
  Scratch received;           ///< for each received one, the offset in this node's storage

  const Index *offsets() const { return reinterpret_cast<const Index *>(received.data()); }
};

Requests deliver(const DistributedArray &array, const std::vector<Index> &elements,
                 Replicas replicas) {
  Destinations destinations(array, replicas);
  std::vector<const std::vector<int> *> positions(elements.size());
  std::vector<Index> counts(executingSet().size());
  for (std::size_t i = 0; i < elements.size(); ++i) {
    positions[i] = &destinations.of(elements[i]);
    for (const int position : *positions[i])
      ++counts[position];
  }

  Requests requests{Shuffle(counts), {}, {}};
  requests.origins.resize(requests.shuffle.sentCount());
  std::vector<Index> wanted(requests.shuffle.sentCount()), taken(counts.size());
  for (std::size_t i = 0; i < elements.size(); ++i)
    for (const int position : *positions[i]) {
      const Index place = requests.shuffle.firstSentTo(position) + taken[position]++;
      requests.origins[place] = static_cast<Index>(i);
      wanted[place] = elements[i];
    }

  requests.received = requests.shuffle.send(wanted.data(), sizeof(Index));
  auto *received = reinterpret_cast<Index *>(requests.received.data());
  const LocalSection share = array.share();
  for (Index i = 0; i < requests.shuffle.receivedCount(); ++i)
    received[i] = share.offsetOf(indicesOf(received[i], array.layout));
  return requests;
}

Scratch collect(const std::byte *source, const Index *places, Index count, Index size) {
  Scratch dense(count * size);
  for (Index i = 0; i < count; ++i)
    std::memcpy(dense.data() + i * size, source + places[i] * size, size);
  return dense;
}

void spread(const Scratch &dense, std::byte *target, const Index *places, Index count, Index size) {
  for (Index i = 0; i < count; ++i)
    std::memcpy(target + places[i] * size, dense.data() + i * size, size);
}

} // namespace

void readElements(const DistributedArray &array, const std::vector<Index> &elements,
                  std::byte *values) {
  const Index size = array.element.size;
  const Requests requests = deliver(array, elements, Replicas::One);
  const Shuffle &shuffle = requests.shuffle;
  const Scratch found = collect(array.data, requests.offsets(), shuffle.receivedCount(), size);
  spread(shuffle.answer(found.data(), size), values, requests.origins.data(), shuffle.sentCount(),
         size);
}

void writeElements(const DistributedArray &array, const std::vector<Index> &elements,
                   const std::byte *values) {
  const Index size = array.element.size;
  const Requests requests = deliver(array, elements, Replicas::All);
  const Shuffle &shuffle = requests.shuffle;
  const Scratch given = collect(values, requests.origins.data(), shuffle.sentCount(), size);
  spread(shuffle.send(given.data(), size), array.data, requests.offsets(), shuffle.receivedCount(),
         size);
}

} // namespace penumbra::runtime
