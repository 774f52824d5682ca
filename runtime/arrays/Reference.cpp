#include "runtime/arrays/Reference.h"

#include <algorithm>
#include <limits>

namespace penumbra::runtime {
namespace {

constexpr xmprt_subscript everything = XMPRT_ALL;

using Coordinates = PerDimension<NodeSet>;

const char *nameOf(const xmprt_ref &ref) {
  return ref.nodes ? ref.nodes->object.name : ref.on_template->object.name;
}

const xmprt_subscript &subscriptOf(const xmprt_ref &ref, int dimension) {
  return ref.subscripts ? ref.subscripts[dimension] : everything;
}

Nodes &nodesOf(const Site *site, const xmprt_ref &ref) {
  if (ref.nodes)
    return static_cast<Nodes &>(*ref.nodes);
  const auto &target = static_cast<const Template &>(*ref.on_template);
  target.requireFixed(site);
  return *target.nodes;
}

/// Calls `visit(coordinates)` for each element of the product, in row-major order.
template <typename Visit>
void forEachElement(int rank, const Coordinates &lists, Visit visit) {
  NodeGrid product{rank, {}};
  for (int d = 0; d < rank; ++d)
    product.sizes[d] = lists[d].size();
  for (int element = 0; element < product.size(); ++element) {
    PerDimension<int> coordinates = product.coordinatesOf(element);
    for (int d = 0; d < rank; ++d)
      coordinates[d] = lists[d][coordinates[d]];
    visit(coordinates);
  }
}

/// The element numbers of a product, if they are evenly spaced in an obvious way.
std::optional<NodeSet> evenlySpacedElements(const NodeGrid &grid, const Coordinates &lists) {
  int first = 0;
  int count = 1;
  int step = 1;
  int stride = 1;
  for (int d = grid.rank - 1; d >= 0; stride *= grid.sizes[d--]) {
    const NodeSet &list = lists[d];
    if (list.empty())
      return NodeSet();
    first += list[0] * stride;
    if (list.size() == 1)
      continue;
    const int gap = list[1] - list[0];
    if (list != NodeSet::strided(list[0], list.size(), gap))
      return std::nullopt;
    if (count == 1)
      step = gap * stride;
    else if (gap * stride != step * count)
      return std::nullopt;
    count *= list.size();
  }
  return NodeSet::strided(first, count, step);
}

NodeSet elementsOf(const NodeGrid &grid, const Coordinates &lists) {
  if (std::optional<NodeSet> elements = evenlySpacedElements(grid, lists))
    return *std::move(elements);
  std::vector<int> elements;
  forEachElement(grid.rank, lists,
                 [&](const PerDimension<int> &at) { elements.push_back(grid.nodeAt(at)); });
  return NodeSet(std::move(elements));
}

/// What is subscripted, for a message.
struct Subject {
  const char *name;
  int dimension = noAxis;

  std::string text() const {
    return dimension == noAxis ? fmt::format("of '{}'", name)
                               : fmt::format("in dimension {} of '{}'", dimension + 1, name);
  }
};

/// The indices that a subscript selects of `bounds`; all of them for `*`.
Triplet indicesWithin(const Site *site, Subject subject, const xmprt_subscript &subscript,
                      xmprt_notation notation, Interval bounds) {
  const auto requireInBounds = [&](__int128 index) {
    if (index < bounds.begin || index >= bounds.end)
      fail(site, "index {} {} is outside its bounds {} to {}", index, subject.text(), bounds.begin,
           bounds.end - 1);
  };
  if (subscript.kind == XMPRT_SUBSCRIPT_INDEX) {
    requireInBounds(subscript.first);
    return {subscript.first, 1, 1};
  }
  if (subscript.kind != XMPRT_SUBSCRIPT_TRIPLET)
    return {bounds.begin, bounds.size(), 1};

  const Index step = subscript.step;
  if (step == 0)
    fail(site, "a triplet {} has a step of 0", subject.text());
  const Index first = subscript.first == XMPRT_NONE ? bounds.begin : subscript.first;
  __int128 count = subscript.bound;
  if (subscript.bound == XMPRT_NONE || notation == XMPRT_ROUND) {
    const Index end = step > 0 ? bounds.end - 1 : bounds.begin;
    const Index last = subscript.bound == XMPRT_NONE ? end : subscript.bound;
    if (subscript.bound == XMPRT_NONE && first != end + (step > 0 ? 1 : -1))
      requireInBounds(first);
    count = std::max<__int128>((static_cast<__int128>(last) - first + step) / step, 0);
  } else if (count < 0) {
    fail(site, "a triplet {} has the negative length {}", subject.text(), subscript.bound);
  }
  if (count > 0) {
    requireInBounds(first);
    requireInBounds(first + (count - 1) * step);
  }
  return {first, static_cast<Index>(count), count > 1 ? step : 1};
}

/// Omni reads the length of a strided triplet as a span, so programs overrun the node array.
xmprt_subscript dropExcess(const Site *site, const xmprt_ref &ref, xmprt_subscript subscript,
                           int size) {
  if (ref.notation != XMPRT_SQUARE || subscript.kind != XMPRT_SUBSCRIPT_TRIPLET ||
      subscript.step <= 1 || subscript.bound == XMPRT_NONE)
    return subscript;
  const Index first = subscript.first == XMPRT_NONE ? 0 : subscript.first;
  if (first < 0 || first >= size)
    return subscript;
  const Index fitting = ceilDiv(size - first, subscript.step);
  if (subscript.bound > fitting && executingPosition() == 0)
    warn(site, fmt::format("{}:{}:{} asks for {} nodes of '{}', but only {} exist; the rest are "
                           "dropped",
                           first, subscript.bound, subscript.step, subscript.bound, nameOf(ref),
                           fitting));
  subscript.bound = std::min(subscript.bound, fitting);
  return subscript;
}

NodeSet coordinatesOfNodes(const Site *site, const xmprt_ref &ref, int axis, int size) {
  const Index origin = ref.subscripts && ref.notation == XMPRT_ROUND ? 1 : 0;
  const Triplet indices =
      indicesWithin(site, {nameOf(ref)}, dropExcess(site, ref, subscriptOf(ref, axis), size),
                    ref.notation, {origin, origin + size});
  return NodeSet::strided(static_cast<int>(indices.first - origin), static_cast<int>(indices.count),
                          static_cast<int>(indices.step));
}

NodeSet coordinatesOfOwners(const Site *site, const xmprt_ref &ref, int axis) {
  const Distribution &distribution = static_cast<Template &>(*ref.on_template).distributions[axis];
  const Triplet indices = indicesWithin(site, {nameOf(ref)}, subscriptOf(ref, axis), ref.notation,
                                        distribution.bounds());
  if (indices.count == 1)
    return NodeSet::strided(distribution.owner(indices.first), 1);
  return NodeSet(distribution.owners(indices));
}

bool isUnrestricted(const xmprt_subscript &subscript) {
  return subscript.kind == XMPRT_SUBSCRIPT_OWN ||
         (subscript.first == XMPRT_NONE && subscript.bound == XMPRT_NONE && subscript.step == 1);
}

/// Each of the `working` coordinates ran the whole loop, so each reduces by itself. The idle ones
/// join the first, to receive the result.
NodeSet groupAlongTriplet(const NodeSet &working, int own, int size) {
  if (working.empty() || (own != working[0] && working.contains(own)))
    return NodeSet::strided(own, 1);
  std::vector<int> group;
  for (int coordinate = 0; coordinate < size; ++coordinate)
    if (coordinate == working[0] || !working.contains(coordinate))
      group.push_back(coordinate);
  return NodeSet(std::move(group));
}

void requireExecuting(const Site *site, const xmprt_ref &ref, const NodeSet &set) {
  const int stranger = set.firstOutside(executingSet());
  if (stranger != NodeSet::absent)
    fail(site, "the reference to '{}' includes rank {}, which is outside the executing set ({})",
         nameOf(ref), stranger, executingSet().describe());
}

} // namespace

Triplet resolveSubscript(const Site *site, const char *name, int dimension,
                         xmprt_subscript subscript, Index extent) {
  constexpr Index farthest = std::numeric_limits<Index>::max() / 2;
  Interval bounds{0, extent};
  if (extent == XMPRT_NONE) {
    const bool isOpen = subscript.kind != XMPRT_SUBSCRIPT_INDEX && subscript.bound == XMPRT_NONE;
    if (isOpen && subscript.step > 0)
      fail(site, "dimension {} of '{}' needs a length, since its extent is unknown", dimension + 1,
           name);
    bounds = {isOpen ? 0 : -farthest, farthest};
    subscript.first = subscript.first == XMPRT_NONE ? 0 : subscript.first;
  }
  const Triplet indices = indicesWithin(site, {name, dimension}, subscript, XMPRT_SQUARE, bounds);
  return indices.count > 0 ? indices : Triplet{};
}

Selection::Selection(const Site *site, const xmprt_ref &ref) : array(&nodesOf(site, ref)) {
  if (ref.nodes)
    selectNodes(site, ref);
  else
    selectOwners(site, ref);
}

void Selection::selectOwn(int axis) {
  coordinates[axis] = NodeSet::strided(std::max(array->coordinates[axis], 0), 1);
  ownAxes |= 1U << axis;
}

void Selection::selectNodes(const Site *site, const xmprt_ref &ref) {
  for (int axis = 0; axis < array->grid.rank; ++axis) {
    if (subscriptOf(ref, axis).kind == XMPRT_SUBSCRIPT_OWN)
      selectOwn(axis);
    else
      coordinates[axis] = coordinatesOfNodes(site, ref, axis, array->grid.sizes[axis]);
  }
}

void Selection::selectOwners(const Site *site, const xmprt_ref &ref) {
  const auto &target = static_cast<const Template &>(*ref.on_template);
  bool selectsNothing = false;
  for (int axis = 0; axis < target.rank; ++axis) {
    const int nodeAxis = target.formats[axis].nodeAxis;
    if (nodeAxis == noAxis)
      selectsNothing = coordinatesOfOwners(site, ref, axis).empty() || selectsNothing;
    else if (subscriptOf(ref, axis).kind == XMPRT_SUBSCRIPT_OWN)
      selectOwn(nodeAxis);
    else
      coordinates[nodeAxis] = coordinatesOfOwners(site, ref, axis);
  }
  if (selectsNothing)
    coordinates[0] = NodeSet();
}

bool Selection::containsThisNode() const {
  for (int axis = 0; axis < array->grid.rank; ++axis)
    if (!coordinates[axis].contains(array->coordinates[axis]))
      return false;
  return true;
}

NodeSet Selection::ranks() const { return array->set.select(elementsOf(array->grid, coordinates)); }

std::vector<NodeSet> Selection::slices() const {
  const NodeGrid &grid = array->grid;
  Coordinates choices;
  for (int axis = 0; axis < grid.rank; ++axis)
    choices[axis] = NodeSet::strided(0, ownAxes >> axis & 1U ? grid.sizes[axis] : 1);
  std::vector<NodeSet> all;
  forEachElement(grid.rank, choices, [&](const PerDimension<int> &own) {
    Coordinates slice = coordinates;
    for (int axis = 0; axis < grid.rank; ++axis)
      if (ownAxes >> axis & 1U)
        slice[axis] = NodeSet::strided(own[axis], 1);
    for (const NodeSet &parent : array->slices)
      all.push_back(parent.select(elementsOf(grid, slice)));
  });
  return all;
}

std::vector<Triplet> Selection::triplets() const {
  std::vector<Triplet> all;
  for (int axis = 0; axis < array->grid.rank; ++axis) {
    const NodeSet &list = coordinates[axis];
    const int step = list.size() > 1 ? list[1] - list[0] : 1;
    all.push_back({list[0], list.size(), ownAxes >> axis & 1U ? 0 : step});
  }
  return all;
}

NodeSet resolveOn(const Site *site, const xmprt_ref *on) {
  if (!on)
    return executingSet();
  const Selection selection(site, *on);
  // A node outside the array has no slice of its own.
  const Nodes &nodes = selection.nodes();
  if (nodes.node == outside && (selection.isSlice() || nodes.slices.size() > 1))
    return {};
  NodeSet set = selection.ranks();
  requireExecuting(site, *on, set);
  return set;
}

NodeSet loopReductionGroup(const Site *site, const xmprt_ref &on) {
  const Nodes &nodes = nodesOf(site, on);
  const auto *target = static_cast<const Template *>(on.on_template);
  const auto spans = [&](int axis) {
    const xmprt_subscript_kind kind = on.subscripts[axis].kind;
    return kind == XMPRT_SUBSCRIPT_LOOP || kind == XMPRT_SUBSCRIPT_INDEX;
  };
  const int rank = !on.subscripts ? 0 : target ? target->rank : nodes.grid.rank;
  const auto nodeAxisOf = [&](int axis) { return target ? target->formats[axis].nodeAxis : axis; };

  bool sliced = nodes.slices.size() > 1;
  for (int axis = 0; axis < rank && !sliced; ++axis)
    sliced = !spans(axis) && nodeAxisOf(axis) != noAxis && nodes.grid.sizes[nodeAxisOf(axis)] > 1;
  if (!sliced)
    return executingSet();
  if (nodes.node == outside)
    return NodeSet::strided(world().rank, 1);

  Coordinates group;
  for (int axis = 0; axis < nodes.grid.rank; ++axis)
    group[axis] = NodeSet::strided(0, nodes.grid.sizes[axis]);
  for (int axis = 0; axis < rank; ++axis) {
    const int nodeAxis = nodeAxisOf(axis);
    if (nodeAxis == noAxis || spans(axis))
      continue;
    const int own = nodes.coordinates[nodeAxis];
    const int size = nodes.grid.sizes[nodeAxis];
    if (isUnrestricted(on.subscripts[axis]))
      group[nodeAxis] = NodeSet::strided(own, 1);
    else
      group[nodeAxis] = groupAlongTriplet(target ? coordinatesOfOwners(site, on, axis)
                                                 : coordinatesOfNodes(site, on, axis, size),
                                          own, size);
  }
  return nodes.set.select(elementsOf(nodes.grid, group)).intersect(executingSet());
}

} // namespace penumbra::runtime
