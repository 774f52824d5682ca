#include "runtime/collectives/Blocking.h"

#include "runtime/base/Runtime.h"
#include "runtime/base/World.h"
#include "runtime/collectives/Collectives.h"
#include "runtime/collectives/Messenger.h"
#include "runtime/copy/ElementTypes.h"
#include "runtime/onesided/LazyAccess.h"

#include <array>
#include <unordered_map>

namespace penumbra::runtime {
namespace {

/// From this size on, moving fewer bytes is worth twice the steps.
constexpr std::size_t longVectorBytes = std::size_t{16} << 10U;

int floorPowerOfTwo(int number) { return 1 << (31 - __builtin_clz(number)); }

/// Positions in `set`, by host, in order of first appearance.
std::vector<std::vector<int>> groupByHost(const NodeSet &set) {
  std::vector<std::vector<int>> groups;
  std::unordered_map<int, std::size_t> groupOfHost;
  for (int position = 0; position < set.size(); ++position) {
    const auto [entry, isNew] =
        groupOfHost.try_emplace(world().hostOf(set[position]), groups.size());
    if (isNew)
      groups.emplace_back();
    groups[entry->second].push_back(position);
  }
  return groups;
}

struct Hierarchy {
  NodeSet neighbours; ///< the members on this host
  NodeSet leaders;    ///< the first member on each host
};

struct Hierarchies : std::unordered_map<NodeSet, Hierarchy, NodeSetHash> {};

Hierarchy hierarchyOf(const NodeSet &set) {
  constexpr std::size_t mostCached = 1024;
  Hierarchies &hierarchies = localService<Hierarchies>();
  if (const auto found = hierarchies.find(set); found != hierarchies.end())
    return found->second;
  Hierarchy hierarchy;
  std::vector<int> leaders;
  for (const std::vector<int> &group : groupByHost(set)) {
    leaders.push_back(set[group.front()]);
    if (world().hostOf(leaders.back()) == world().hostOf(world().rank))
      hierarchy.neighbours = set.select(NodeSet(group));
  }
  hierarchy.leaders = NodeSet(std::move(leaders));
  if (hierarchies.size() >= mostCached)
    hierarchies.clear();
  return hierarchies[set] = hierarchy;
}

/// The members that remain after folding, whose number is a power of two.
struct Hypercube {
  const NodeSet &set;
  int size, foldedPairs, own;

  int partner(int distance) const {
    const int corner = own ^ distance;
    return set[corner < foldedPairs ? 2 * corner : corner + foldedPairs];
  }
};

void halveThenDouble(const Messenger &messenger, const Hypercube &cube, const Payload &payload,
                     Bytes range, int distance) {
  if (distance >= cube.size)
    return;
  const std::size_t half = range.size / 2 / Payload::grain * Payload::grain;
  Bytes kept{range.data, half};
  Bytes given{range.data + half, range.size - half};
  if (cube.own & distance)
    std::swap(kept, given);
  messenger.sendReceive(cube.partner(distance), given, kept, &payload);
  halveThenDouble(messenger, cube, payload, kept, distance * 2);
  messenger.sendReceive(cube.partner(distance), kept, given);
}

void allReduceAmong(const Messenger &messenger, const NodeSet &set, const Payload &payload) {
  const Bytes all = payload.bytes;
  const int position = set.positionOf(world().rank);
  const int size = floorPowerOfTwo(set.size());
  const int pairs = set.size() - size;
  const bool paired = position < 2 * pairs;
  if (paired && position % 2 == 1) {
    messenger.send(set[position - 1], all);
    messenger.receive(set[position - 1], all);
    return;
  }
  if (paired)
    messenger.receive(set[position + 1], all, &payload);

  const Hypercube cube{set, size, pairs, paired ? position / 2 : position - pairs};
  if (all.size >= longVectorBytes && payload.isVector())
    halveThenDouble(messenger, cube, payload, all, 1);
  else
    for (int distance = 1; distance < size; distance *= 2)
      messenger.sendReceive(cube.partner(distance), all, all, &payload);

  if (paired)
    messenger.send(set[position + 1], all);
}

/// Down a binomial tree.
void broadcastAmong(const Messenger &messenger, const NodeSet &set, int root, Bytes bytes) {
  const int size = set.size();
  const int own = (set.positionOf(world().rank) - root + size) % size;
  const auto rankAt = [&](int relative) { return set[(relative + root) % size]; };
  const int span = own == 0 ? 2 * floorPowerOfTwo(size) : own & -own;
  if (own != 0)
    messenger.receive(rankAt(own - span), bytes);
  for (int distance = span / 2; distance > 0; distance /= 2)
    if (own + distance < size)
      messenger.send(rankAt(own + distance), bytes);
}

void allReduceAs(Collective collective, const Site *site, const NodeSet &set,
                 const Payload &payload) {
  completeLazyPuts();
  if (set.size() == 1)
    return;
  const Messenger messenger(site, labelOf(collective, set, payload), payload.bytes.size);
  if (world().hostCount == 1) {
    allReduceAmong(messenger, set, payload);
    return;
  }
  const Hierarchy hierarchy = hierarchyOf(set);
  allReduceAmong(messenger, hierarchy.neighbours, payload);
  if (hierarchy.leaders.size() == 1)
    return;
  if (hierarchy.neighbours[0] == world().rank)
    allReduceAmong(messenger, hierarchy.leaders, payload);
  broadcastAmong(messenger, hierarchy.neighbours, 0, payload.bytes);
}

std::byte *combineInOrder(std::vector<std::byte *> copies, const Payload &payload) {
  while (copies.size() > 1) {
    const int count = static_cast<int>(copies.size());
    const int excess = count - floorPowerOfTwo(count);
    const int pairs = excess > 0 ? excess : count / 2;
    for (int pair = 0; pair < pairs; ++pair) {
      payload.combine(copies[pair], copies[pair + 1]);
      copies.erase(copies.begin() + pair + 1);
    }
  }
  return copies.front();
}

} // namespace

void allReduce(const Site *site, const NodeSet &set, const Payload &payload) {
  allReduceAs(Collective::Reduction, site, set, payload);
}

void barrier(const Site *site, const NodeSet &set) {
  allReduceAs(Collective::Barrier, site, set, {});
}

void broadcast(const Site *site, const NodeSet &set, int root, void *data, std::size_t bytes) {
  completeLazyPuts();
  if (set.size() == 1)
    return;
  const Bytes all{static_cast<std::byte *>(data), bytes};
  const Messenger messenger(site, labelOf(Collective::Broadcast, set, {all}, root), bytes);
  const World &job = world();
  if (job.hostCount == 1) {
    broadcastAmong(messenger, set, root, all);
    return;
  }
  // The root informs its own host directly, and the others through that host's leader.
  const auto [neighbours, leaders] = hierarchyOf(set);
  const int rootHere = neighbours.positionOf(set[root]);
  if (rootHere != NodeSet::absent && rootHere != 0)
    broadcastAmong(messenger, neighbours, rootHere, all);
  if (neighbours[0] == job.rank) {
    int rootLeader = 0;
    while (job.hostOf(leaders[rootLeader]) != job.hostOf(set[root]))
      ++rootLeader;
    broadcastAmong(messenger, leaders, rootLeader, all);
  }
  if (rootHere == NodeSet::absent || rootHere == 0)
    broadcastAmong(messenger, neighbours, 0, all);
}

std::byte *combineCopies(const NodeSet &set, const std::vector<std::byte *> &copies,
                         const Payload &payload) {
  std::vector<std::byte *> ofHosts;
  for (const std::vector<int> &group : groupByHost(set)) {
    std::vector<std::byte *> ofMembers(group.size());
    std::transform(group.begin(), group.end(), ofMembers.begin(),
                   [&](int position) { return copies[position]; });
    ofHosts.push_back(combineInOrder(std::move(ofMembers), payload));
  }
  return combineInOrder(std::move(ofHosts), payload);
}

Part partFor(const Site *site, const char *name, xmprt_operator kind, xmprt_type type,
             std::size_t bytes) {
  const Combiner kernel = elementKernel(kind, type);
  if (!kernel) {
    kind = withoutFlags(kind);
    static constexpr std::array<const char *, XMPRT_LAST_MIN + 1> kinds{
        "+",   "*",   "&",        "|",        "^",       "&&",     "||",
        "max", "min", "firstmax", "firstmin", "lastmax", "lastmin"};
    fail(site, "a '{}' reduction {} '{}'", kinds[kind],
         kind >= XMPRT_FIRST_MAX ? "needs location variables for" : "does not suit the type of",
         name);
  }
  return {kernel, 0, bytes, static_cast<std::size_t>(sizeOf(type)), kind * 256U + type};
}

void allReduce(const Site *site, const NodeSet &set, void *data, std::size_t count, xmprt_type type,
               xmprt_operator kind) {
  const Part part = partFor(site, "data", kind, type, count * sizeOf(type));
  allReduce(site, set, {{static_cast<std::byte *>(data), part.bytes}, &part, 1});
}

bool allAgree(const Site *site, const NodeSet &set, bool mine) {
  allReduce(site, set, &mine, 1, XMPRT_BOOL, XMPRT_AND);
  return mine;
}

} // namespace penumbra::runtime
