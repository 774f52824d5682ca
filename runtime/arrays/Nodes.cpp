// The `nodes` and `task` directives.
#include "runtime/arrays/Reference.h"
#include "runtime/base/Runtime.h"
#include "runtime/base/Settings.h"
#include "runtime/mapping/NodeShape.h"

#include <algorithm>
#include <map>

namespace penumbra::runtime {
namespace {

/// A `nodes` directive's shape, against the nodes that it must cover.
class Shape {
public:
  Shape(const Site *site, const char *name, std::vector<Index> sizes, int available, bool entire)
      : site(site), name(name), sizes(std::move(sizes)), available(available), entire(entire) {}

  NodeGrid resolve() {
    for (const Index size : sizes)
      if (size != XMPRT_NONE && size < 1)
        fail(site, "node array '{}' has the size {}, which is less than 1", name, size);
    if (available == 0)
      fail(site, "node array '{}' is defined from a reference to no nodes", name);
    if (entire)
      readSettings();

    const auto stars = static_cast<int>(std::count(sizes.begin(), sizes.end(), XMPRT_NONE));
    const Index known = knownProduct();
    if (stars == 0 ? known != available : available % known != 0)
      failToFit(known, stars > 0);
    const std::vector<int> inferred =
        stars == 0 ? std::vector<int>() : nearSquare(static_cast<int>(available / known), stars);

    NodeGrid grid;
    auto next = inferred.begin();
    for (const Index size : sizes)
      grid.sizes[grid.rank++] = size == XMPRT_NONE ? *next++ : static_cast<int>(size);
    return grid;
  }

private:
  void readSettings() {
    for (std::size_t d = 0; d < sizes.size(); ++d) {
      if (sizes[d] != XMPRT_NONE)
        continue;
      const std::string variable = "XMP_NODE_SIZE" + std::to_string(sizes.size() - 1 - d);
      if (const auto size = integerSetting(variable.c_str(), 1, available)) {
        sizes[d] = *size;
        settings += fmt::format(" {} {}={}", settings.empty() ? "with" : "and", variable, *size);
      }
    }
  }

  Index knownProduct() const {
    Index product = 1;
    for (const Index size : sizes)
      if (size != XMPRT_NONE && __builtin_mul_overflow(product, size, &product))
        fail(site, "the size of node array '{}' overflows", name);
    return product;
  }

  [[noreturn]] void failToFit(Index known, bool anyMultiple) const {
    std::string shape = name;
    for (const Index size : sizes)
      shape += size == XMPRT_NONE ? "[*]" : fmt::format("[{}]", size);
    const std::string need =
        fmt::format("node array {}{} needs {}{} node{}", shape, settings,
                    anyMultiple ? "a multiple of " : "", known, known == 1 ? "" : "s");
    if (!entire)
      fail(site, "{}, but is defined from {}", need, available);
    const Index fewer = available / known * known;
    const std::string fitting = anyMultiple && fewer > 0
                                    ? fmt::format("{} or {}", fewer, fewer + known)
                                    : std::to_string(known);
    fail(site, "{}, but the job has {}; run it with -n {}", need, available, fitting);
  }

  const Site *site;
  const char *name;
  std::vector<Index> sizes;
  int available;
  bool entire;
  std::string settings; // those used, for a message
};

/// By the grid's sizes, so that a block-scope node array costs no time per rank.
struct Placements : std::map<PerDimension<int>, NodeSet> {
  bool isBlocked =
      choiceSetting<bool>("XMP_PLACEMENT", {{"linear", false}, {"blocked", true}}).value_or(false);
};

const NodeSet &blockedPlacement(const NodeGrid &grid) {
  const auto [placement, isNew] = localService<Placements>().try_emplace(grid.sizes);
  if (isNew)
    placement->second = placeInTiles(grid, world().hostOfRank);
  return placement->second;
}

void takeSource(const Site *site, Nodes &nodes, const xmprt_ref *ref) {
  if (nodes.source != XMPRT_FROM_REF) {
    nodes.set = nodes.source == XMPRT_FROM_ENTIRE ? world().entire : executingSet();
    return;
  }
  const Selection selection(site, *ref);
  nodes.set = selection.ranks();
  nodes.slices = selection.slices();
  if (ref->nodes) {
    nodes.parent = Retained(selection.nodes());
    nodes.inParent = selection.triplets();
  }
}

int enter(NodeSet set) {
  if (!set.contains(world().rank))
    return 0;
  pushExecutingSet(std::move(set));
  return 1;
}

} // namespace
} // namespace penumbra::runtime

using namespace penumbra::runtime;

xmprt_nodes *xmprt_declare_nodes(const xmprt_site *site, const char *name, int rank,
                                 const xmprt_index *sizes, xmprt_nodes_source source,
                                 const xmprt_ref *ref) {
  const AtSite at(site);
  auto nodes = std::make_unique<Nodes>();
  nodes->object = {Nodes::kind, name};
  nodes->source = source;
  takeSource(site, *nodes, ref);

  const bool entire = source == XMPRT_FROM_ENTIRE;
  nodes->grid = Shape(site, name, {sizes, sizes + rank}, nodes->set.size(), entire).resolve();
  if (entire && localService<Placements>().isBlocked && world().hostCount > 1)
    nodes->set = blockedPlacement(nodes->grid);
  if (nodes->slices.empty())
    nodes->slices = {nodes->set};

  const int position = nodes->set.positionOf(world().rank);
  nodes->coordinates.fill(outside);
  if (position != NodeSet::absent) {
    nodes->node = position;
    nodes->coordinates = nodes->grid.coordinatesOf(position);
  }
  return nodes.release();
}

void xmprt_release_nodes(xmprt_nodes **nodes) {
  dropUser(static_cast<Nodes *>(std::exchange(*nodes, nullptr)));
}

int xmprt_is_member(const xmprt_site *site, const xmprt_ref *ref) {
  return !ref || Selection(site, *ref).containsThisNode();
}

int xmprt_enter_task(const xmprt_site *site, const xmprt_ref *on) {
  return enter(resolveOn(site, on));
}

int xmprt_enter_iteration(const xmprt_site *site, const xmprt_ref *on) {
  const Selection selection(site, *on);
  return selection.containsThisNode() ? enter(selection.ranks()) : 0;
}

void xmprt_leave_task(const int *entered) {
  if (*entered)
    popExecutingSet();
}
