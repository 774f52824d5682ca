#include "tests/runtime/gmove/TestArray.h"

#include "runtime/base/World.h"
#include "runtime/collectives/Collectives.h"

#include <numeric>

namespace penumbra::runtime {

RankRange::RankRange(int first, int count)
    : subscript{XMPRT_SUBSCRIPT_TRIPLET, first, count, 1},
      reference{nullptr, nullptr, XMPRT_SQUARE, &subscript} {
  const Index size = world().size;
  reference.nodes = xmprt_declare_nodes(&testSite, "all", 1, &size, XMPRT_FROM_ENTIRE, nullptr);
}

void inTask(Interval ranks, const std::function<void()> &body) {
  const RankRange on(static_cast<int>(ranks.begin), static_cast<int>(ranks.size()));
  XMPRT_SCOPED(xmprt_leave_task) const int entered = xmprt_enter_task(&testSite, on.ref());
  if (entered)
    body();
}

Interval allRanks() { return {0, world().size}; }

Interval randomRanks(Random &random, Interval ranks) {
  if (!random.oneIn(3))
    return ranks;
  const Index first = random.between(ranks.begin, ranks.end - 1);
  return {first, random.between(first + 1, ranks.end)};
}

UntypedTestArray::UntypedTestArray(const char *name, RandomMapping random, Interval ranks,
                                   xmprt_element element)
    : mapping(std::move(random)), name(name), element(element) {
  const Indices sizes(mapping.grid.sizes.begin(), mapping.grid.sizes.end());
  const RankRange source(static_cast<int>(ranks.begin), static_cast<int>(ranks.size()));
  nodes = xmprt_declare_nodes(&testSite, "p", mapping.grid.rank, sizes.data(), XMPRT_FROM_REF,
                              source.ref());

  std::vector<xmprt_bounds> bounds;
  std::vector<xmprt_format> formats;
  for (const RandomMapping::Axis &axis : mapping.axes) {
    bounds.push_back({axis.bounds.begin, axis.bounds.size()});
    formats.push_back({axis.kind, axis.width, axis.sizes.data(), XMPRT_INT64, axis.nodeCount});
  }
  target = xmprt_declare_template(&testSite, "t", static_cast<int>(bounds.size()), bounds.data());
  xmprt_distribute(&testSite, target, formats.data(), nodes);

  std::vector<xmprt_alignment> alignments;
  std::vector<xmprt_width> widths;
  for (const auto &[extent, axis, offset, shadow] : mapping.alignments) {
    alignments.push_back({extent, axis, offset});
    widths.push_back({shadow.below, shadow.above, shadow.full ? unsigned{XMPRT_FULL} : 0U});
  }
  array = xmprt_align(&testSite, name, element, mapping.rank(), alignments.data(), target);
  xmprt_shadow(&testSite, array, widths.data());
  xmprt_define(&testSite, &array, XMPRT_AUTOMATIC, &data);

  const int node =
      ranks.contains(world().rank) ? world().rank - static_cast<int>(ranks.begin) : outside;
  for (const Indices &cell : mapping.cells(node))
    numbers.push_back(mapping.owns(node, cell) ? mapping.number(cell) : -1);
}

UntypedTestArray::~UntypedTestArray() {
  xmprt_release_array(&array);
  xmprt_release_template(&target);
  xmprt_release_nodes(&nodes);
}

xmprt_operand UntypedTestArray::operand(const xmprt_subscript *subscripts) const {
  return {name, array, data, element.type, element.size, mapping.rank(), nullptr, subscripts};
}

Index product(const Indices &extents) {
  return std::accumulate(extents.begin(), extents.end(), Index{1}, std::multiplies<>());
}

Indices randomExtents(Random &random, int rank) {
  Indices extents(rank);
  for (Index &extent : extents)
    extent = random.between(1, std::array{1, 50, 10, 4}[rank]);
  return extents;
}

void forSeeds(int count, const std::function<void(Random &)> &check) {
  for (int seed = 0; seed < count; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed * 100 + world().size);
    check(random);
    if (!allAgree(&testSite, world().entire, !testing::Test::HasFailure()))
      return;
  }
}

} // namespace penumbra::runtime
