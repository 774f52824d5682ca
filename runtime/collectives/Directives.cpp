// The `reduction`, `bcast`, `barrier` and `wait_async` directives, and a loop's `reduction` clause.
//
// A directive's small variables travel together in one message. A large one goes by itself, in
// place, unless the directive is asynchronous.
#include "runtime/arrays/Reference.h"
#include "runtime/base/Runtime.h"
#include "runtime/collectives/Async.h"
#include "runtime/collectives/Blocking.h"
#include "runtime/collectives/Collectives.h"
#include "runtime/collectives/Operand.h"

#include <limits>

namespace penumbra::runtime {
namespace {

constexpr std::size_t largestBundled = std::size_t{4} << 10U;

/// Reused, so that a blocking directive allocates nothing.
struct BlockingBundle : Bundle {};

bool hasLocations(const xmprt_reduced &item) { return item.location_count > 0; }

/// Ties go to the earliest or latest iteration, and then to the first node of the set.
void writeKeys(const xmprt_reduced &item, int depth, int position, std::int64_t *keys) {
  const bool latestWins = withoutFlags(item.kind) >= XMPRT_LAST_MAX;
  for (int d = 0; d < depth; ++d) {
    if (item.when[0] == XMPRT_NONE)
      keys[d] = std::numeric_limits<std::int64_t>::max();
    else
      keys[d] = latestWins ? ~item.when[d] : item.when[d];
  }
  keys[depth] = position;
}

void addLocated(const Site *site, Bundle &bundle, const xmprt_reduced &item, const NodeSet &set) {
  const xmprt_operator kind = withoutFlags(item.kind);
  const Combiner kernel = locatedKernel(item.kind, item.value.type);
  const Bytes value = bytesOf(site, item.value, set);
  if (kind < XMPRT_MAX || !kernel ||
      value.size != static_cast<std::size_t>(item.value.element_size))
    fail(site, "location variables need the maximum or minimum of one real value, unlike '{}'",
         item.value.name);

  const int depth = kind >= XMPRT_FIRST_MAX ? item.depth : 0;
  const std::size_t start = bundle.reserve(
      sizeof(LocatedValue) + (depth + 1) * sizeof(std::int64_t), alignof(LocatedValue));
  auto *header = new (bundle.at(start)) LocatedValue{{}, depth + 1};
  writeKeys(item, depth, set.positionOf(world().rank),
            reinterpret_cast<std::int64_t *>(header + 1));
  bundle.place(value, start);
  for (int i = 0; i < item.location_count; ++i) {
    const Bytes location = bytesOf(site, item.locations[i], set);
    bundle.place(location, bundle.reserve(location.size));
  }
  const std::size_t bytes = bundle.size() - start;
  bundle.addPart({kernel, start, bytes, bytes, kind * 256U + item.value.type});
}

Part partOf(const Site *site, const xmprt_reduced &item, Bytes value) {
  return partFor(site, item.value.name, item.kind, item.value.type, value.size);
}

void reduceNow(const Site *site, int count, const xmprt_reduced *items, const NodeSet &set) {
  Bundle &bundle = localService<BlockingBundle>();
  bundle.clear();
  for (const xmprt_reduced *item = items; item != items + count; ++item) {
    if (hasLocations(*item)) {
      addLocated(site, bundle, *item, set);
      continue;
    }
    const Bytes value = bytesOf(site, item->value, set);
    const Part part = partOf(site, *item, value);
    if (count == 1 || value.size > largestBundled)
      allReduce(site, set, {value, &part, 1});
    else
      bundle.addReduced(value, part);
  }
  if (bundle.empty())
    return;
  allReduce(site, set, bundle.payload());
  bundle.deliver();
}

void reduceLater(const Site *site, int count, const xmprt_reduced *items, const NodeSet &set,
                 Index id) {
  Bundle bundle;
  for (const xmprt_reduced *item = items; item != items + count; ++item) {
    if (hasLocations(*item)) {
      addLocated(site, bundle, *item, set);
    } else {
      const Bytes value = bytesOf(site, item->value, set);
      bundle.addReduced(value, partOf(site, *item, value));
    }
  }
  const AsyncRoute route = asyncRouteFor(set.size(), bundle.size());
  addPending(site, id, startAllReduce(set, std::move(bundle), route));
}

/// The position of the `from` node in `set`.
int sourceOf(const Site *site, const xmprt_ref *from, const NodeSet &set) {
  if (!from)
    return 0;
  const NodeSet source = Selection(site, *from).ranks();
  if (source.size() != 1)
    fail(site, "the source of a bcast must be one node, but it is {}", source.describe());
  const int root = set.positionOf(source[0]);
  if (root == NodeSet::absent)
    fail(site, "the source of the bcast, rank {}, is outside the set that receives it ({})",
         source[0], set.describe());
  return root;
}

void broadcastNow(const Site *site, int count, const xmprt_operand *variables, const NodeSet &set,
                  int root) {
  Bundle &bundle = localService<BlockingBundle>();
  bundle.clear();
  for (int i = 0; i < count; ++i) {
    const Bytes variable = bytesOf(site, variables[i], set);
    if (count == 1 || variable.size > largestBundled)
      broadcast(site, set, root, variable.data, variable.size);
    else
      bundle.place(variable, bundle.reserve(variable.size));
  }
  if (bundle.empty())
    return;
  broadcast(site, set, root, bundle.at(0), bundle.size());
  if (set[root] != world().rank)
    bundle.deliver();
}

void broadcastLater(const Site *site, int count, const xmprt_operand *variables, const NodeSet &set,
                    int root, Index id) {
  Bundle bundle;
  for (int i = 0; i < count; ++i) {
    const Bytes variable = bytesOf(site, variables[i], set);
    bundle.place(variable, bundle.reserve(variable.size));
  }
  const AsyncRoute route = asyncRouteFor(set.size(), bundle.size());
  addPending(site, id, startBroadcast(set, root, std::move(bundle), route));
}

/// Sibling tasks that together cover a node array may meet in a barrier on all of it.
NodeSet barrierSet(const Site *site, const xmprt_ref *on) {
  if (on && on->nodes) {
    const Selection selection(site, *on);
    if (NodeSet set = selection.ranks(); set == selection.nodes().set)
      return set;
  }
  return resolveOn(site, on);
}

bool countsStartValueOnce(const xmprt_reduced &item) {
  return item.kind == XMPRT_SUM || item.kind == XMPRT_PRODUCT || item.kind == XMPRT_BIT_XOR;
}

NodeSet groupOf(const Site *site, const xmprt_ref *on) {
  return on ? loopReductionGroup(site, *on) : executingSet();
}

} // namespace
} // namespace penumbra::runtime

using namespace penumbra::runtime;

void xmprt_reduction(xmprt_site *site, int count, const xmprt_reduced *items, const xmprt_ref *on,
                     xmprt_index async) {
  const AtSite at(site);
  const NodeSet set = resolveOn(site, on);
  if (!set.contains(world().rank))
    return;
  if (async == XMPRT_NONE)
    reduceNow(site, count, items, set);
  else
    reduceLater(site, count, items, set, async);
}

void xmprt_begin_loop_reduction(xmprt_site *site, int count, const xmprt_reduced *items,
                                const xmprt_ref *on) {
  if (std::none_of(items, items + count, countsStartValueOnce))
    return;
  const NodeSet group = groupOf(site, on);
  if (group[0] == world().rank)
    return;
  for (const xmprt_reduced *item = items; item != items + count; ++item) {
    if (!countsStartValueOnce(*item))
      continue;
    if (const Bytes value = bytesOf(site, item->value, group); value.size > 0)
      fillWithIdentity(item->kind, item->value.type, value.data, value.size);
  }
}

void xmprt_end_loop_reduction(xmprt_site *site, int count, const xmprt_reduced *items,
                              const xmprt_ref *on) {
  const AtSite at(site);
  reduceNow(site, count, items, groupOf(site, on));
}

void xmprt_bcast(xmprt_site *site, int count, const xmprt_operand *variables, const xmprt_ref *from,
                 const xmprt_ref *on, xmprt_index async) {
  const AtSite at(site);
  const NodeSet set = resolveOn(site, on);
  if (!set.contains(world().rank))
    return;
  const int root = sourceOf(site, from, set);
  if (async == XMPRT_NONE)
    broadcastNow(site, count, variables, set, root);
  else
    broadcastLater(site, count, variables, set, root, async);
}

void xmprt_barrier(xmprt_site *site, const xmprt_ref *on) {
  const AtSite at(site);
  const NodeSet set = barrierSet(site, on);
  if (set.contains(world().rank))
    barrier(site, set);
}

void xmprt_wait_async(const xmprt_site *site, int count, const xmprt_index *ids,
                      const xmprt_ref *on) {
  const AtSite at(site);
  if (on && !resolveOn(site, on).contains(world().rank))
    return;
  for (int i = 0; i < count; ++i)
    waitForId(site, ids[i]);
}
