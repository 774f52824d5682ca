// A loop's floating-point sums under -fxmp-sums=exact and serial.
#include "runtime/arrays/Reference.h"
#include "runtime/base/World.h"
#include "runtime/collectives/Blocking.h"
#include "runtime/collectives/Collectives.h"
#include "runtime/collectives/ExactSum.h"
#include "runtime/collectives/Messenger.h"
#include "runtime/collectives/Operand.h"

#include <unordered_map>
#include <utility>

namespace penumbra::runtime {
namespace {

/// What an xmprt_exact_array points to. A pointer's section may start below 0.
using ElementSums = std::unordered_map<Index, ExactSum>;

ElementSums &elementsOf(xmprt_exact_array &array) {
  if (!array.elements)
    array.elements = new ElementSums;
  return *static_cast<ElementSums *>(array.elements);
}

std::unique_ptr<ElementSums> release(xmprt_exact_array &array) {
  return std::unique_ptr<ElementSums>(
      static_cast<ElementSums *>(std::exchange(array.elements, nullptr)));
}

/// A variable as real numbers, two for each complex one, and the sums that belong to them.
class SummedVariable {
public:
  SummedVariable(const Site *site, const xmprt_operand &operand, const NodeSet &group, void *sums)
      : bytes(bytesOf(site, operand, group)), sums(sums), isScalar(operand.rank == 0),
        isFloat(operand.type == XMPRT_FLOAT || operand.type == XMPRT_FLOAT_COMPLEX),
        first((bytes.data - static_cast<const volatile std::byte *>(operand.data)) / realSize()) {}

  Index size() const { return static_cast<Index>(bytes.size) / realSize(); }

  void start(Index i, bool countsValue) const {
    const double value = !countsValue ? -0.0 : isFloat ? as<float>(i) : as<double>(i);
    if (isScalar) {
      xmprt_exact_clear(&scalarSum(i));
      xmprt_exact_add(&scalarSum(i), value);
    } else {
      elementSums()[first + i].add(value);
    }
  }

  ExactSum takeSum(Index i) const {
    if (isScalar)
      return ExactSum(scalarSum(i));
    const auto taken = elementSums().extract(first + i);
    return taken ? taken.mapped() : ExactSum();
  }

  void store(Index i, const ExactSum &sum) const {
    if (isFloat)
      as<float>(i) = sum.round<float>();
    else
      as<double>(i) = sum.round<double>();
  }

private:
  Index realSize() const { return isFloat ? sizeof(float) : sizeof(double); }
  template <typename Real>
  Real &as(Index i) const {
    return reinterpret_cast<Real *>(bytes.data)[i];
  }
  xmprt_exact_sum &scalarSum(Index i) const { return static_cast<xmprt_exact_sum *>(sums)[i]; }
  ElementSums &elementSums() const { return elementsOf(*static_cast<xmprt_exact_array *>(sums)); }

  Bytes bytes;
  void *sums;
  bool isScalar, isFloat;
  Index first;
};

/// The executing nodes that share a loop with this one, in the order in which they run it. Empty on
/// a node that is not in the template's node array.
NodeSet lineAlong(const xmprt_ref &on, int axis, int direction) {
  const auto &target = static_cast<const Template &>(*on.on_template);
  const Nodes &nodes = *target.nodes;
  if (nodes.node == outside)
    return {};
  const int nodeAxis = target.formats[axis].nodeAxis, size = nodes.grid.sizes[nodeAxis];
  PerDimension<int> coordinates = nodes.coordinates;
  std::vector<int> ranks;
  for (int turn = 0; turn < size; ++turn) {
    coordinates[nodeAxis] = direction > 0 ? turn : size - 1 - turn;
    ranks.push_back(nodes.set[nodes.grid.nodeAt(coordinates)]);
  }
  return NodeSet(std::move(ranks)).intersect(executingSet());
}

Messenger messengerAlong(const Site *site, const NodeSet &line, Bytes value) {
  return {site, labelOf(Collective::Reduction, line, {value}), value.size};
}

void broadcastSums(const Site *site, int count, const xmprt_reduced *items, const NodeSet &set,
                   int root) {
  for (int k = 0; k < count; ++k) {
    const Bytes value = bytesOf(site, items[k].value, set);
    broadcast(site, set, root, value.data, value.size);
  }
}

} // namespace
} // namespace penumbra::runtime

using namespace penumbra::runtime;

void xmprt_exact_add_at(xmprt_exact_array *sums, xmprt_index element, double term) {
  elementsOf(*sums)[element].add(term);
}

void xmprt_exact_merge_arrays(xmprt_exact_array *into, xmprt_exact_array *from) {
  if (const std::unique_ptr<ElementSums> others = release(*from))
    for (const auto &[element, sum] : *others)
      elementsOf(*into)[element] += sum;
}

void xmprt_begin_exact_sums(xmprt_site *site, int count, const xmprt_reduced *items,
                            const xmprt_ref *on, void *const *sums) {
  const AtSite at(site);
  const NodeSet group = loopReductionGroup(site, *on);
  for (int k = 0; k < count; ++k) {
    const SummedVariable variable(site, items[k].value, group, sums[k]);
    for (Index i = 0; i < variable.size(); ++i)
      variable.start(i, group[0] == world().rank);
  }
}

void xmprt_end_exact_sums(xmprt_site *site, int count, const xmprt_reduced *items,
                          const xmprt_ref *on, void *const *sums) {
  const AtSite at(site);
  const NodeSet group = loopReductionGroup(site, *on);
  std::vector<SummedVariable> variables;
  std::vector<ExactSum> totals;
  for (int k = 0; k < count; ++k) {
    const SummedVariable &variable = variables.emplace_back(site, items[k].value, group, sums[k]);
    for (Index i = 0; i < variable.size(); ++i)
      totals.push_back(variable.takeSum(i));
  }
  for (int k = 0; k < count; ++k)
    if (items[k].value.rank > 0)
      if (const auto rest = release(*static_cast<xmprt_exact_array *>(sums[k]));
          rest && !rest->empty())
        fail(site,
             "the loop adds to an element of '{}' that its reduction leaves out, which "
             "-fxmp-sums=exact does not allow",
             items[k].value.name);

  const Bytes all{reinterpret_cast<std::byte *>(totals.data()), totals.size() * sizeof(ExactSum)};
  const Part part{ExactSum::combine, 0, all.size, sizeof(ExactSum), XMPRT_OPAQUE};
  allReduce(site, group, {all, &part, 1});
  auto total = totals.begin();
  for (const SummedVariable &variable : variables)
    for (Index i = 0; i < variable.size(); ++i)
      variable.store(i, *total++);
}

void xmprt_await_turn(xmprt_site *site, int count, const xmprt_reduced *items, const xmprt_ref *on,
                      int axis, int direction) {
  const AtSite at(site);
  const NodeSet line = lineAlong(*on, axis, direction);
  const int turn = line.positionOf(world().rank);
  for (int k = 0; k < count && turn > 0; ++k) {
    const Bytes value = bytesOf(site, items[k].value, line);
    messengerAlong(site, line, value).receive(line[turn - 1], value);
  }
}

void xmprt_pass_turn(xmprt_site *site, int count, const xmprt_reduced *items, const xmprt_ref *on,
                     int axis, int direction) {
  const AtSite at(site);
  const NodeSet line = lineAlong(*on, axis, direction);
  if (line.empty())
    return;
  const int turn = line.positionOf(world().rank), last = line.size() - 1;
  for (int k = 0; k < count && turn < last; ++k) {
    const Bytes value = bytesOf(site, items[k].value, line);
    messengerAlong(site, line, value).send(line[turn + 1], value);
  }
  broadcastSums(site, count, items, line, last);
}

void xmprt_end_serial_sums(xmprt_site *site, int count, const xmprt_reduced *items,
                           const xmprt_ref *on, int has_run) {
  const AtSite at(site);
  const NodeSet group = loopReductionGroup(site, *on);
  const bool hasResults =
      has_run != 0 && static_cast<const Template &>(*on->on_template).nodes->node != outside;
  int root = hasResults ? group.positionOf(world().rank) : 0;
  allReduce(site, group, &root, 1, XMPRT_INT32, XMPRT_MAX);
  broadcastSums(site, count, items, group, root);
}
