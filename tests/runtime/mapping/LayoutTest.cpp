#include "tests/runtime/mapping/RandomMapping.h"

#include <gtest/gtest.h>
#include <set>

namespace penumbra::runtime {
namespace {

template <class Action>
std::string errorOf(Action action) {
  try {
    action();
  } catch (const MappingError &error) {
    return error.what();
  }
  return "no error";
}

/// As generated code computes it.
Index subscript(const xmprt_array &descriptor, const RandomMapping &mapping, const Indices &cell) {
  Index offset = -descriptor.origin;
  for (int d = 0; d < mapping.rank(); ++d) {
    const Alignment &alignment = mapping.alignments[d];
    const xmprt_dimension &along = descriptor.dimensions[d];
    const bool cyclic = alignment.templateAxis != noAxis && !alignment.shadow.full &&
                        mapping.axes[alignment.templateAxis].kind == XMPRT_CYCLIC;
    const Index x = cell[d] + along.shift;
    offset += (cyclic ? x / along.period * along.width + x % along.width : cell[d]) * along.stride;
  }
  return offset;
}

TEST(Distribution, BlockIsNotBalanced) {
  const Distribution nine = Distribution::block({1, 10}, 4);
  EXPECT_EQ(nine.owned(2).hull(), (Interval{7, 10}));
  EXPECT_TRUE(nine.owned(3).empty());
  EXPECT_EQ(nine.axis(3).own_first, nine.axis(3).own_end);
}

TEST(Distribution, OwnersOfTripletsMatchTheModel) {
  Random random(1);
  for (int round = 0; round < 3000; ++round) {
    const RandomSection section(random, {random.between(1, 30)});
    const int nodeCount = 1 + random.below(7);
    const Distribution cyclic = Distribution::cyclic({-2, 300}, nodeCount, random.between(1, 6));
    const Triplet indices = section.triplets[section.shape[0]];
    std::set<int> expected;
    for (Index k = 0; k < indices.count; ++k)
      expected.insert(static_cast<int>((indices[k] + 2) / cyclic.width() % nodeCount));
    ASSERT_EQ(cyclic.owners(indices), std::vector<int>(expected.begin(), expected.end())) << round;
    for (int node = 0; node < nodeCount; ++node)
      ASSERT_EQ(cyclic.ownsAny(node, indices), expected.count(node) > 0) << round;
  }
}

TEST(Distribution, RejectsWhatTheLanguageForbids) {
  EXPECT_EQ(errorOf([] { Distribution::block({0, 9}, 4, 2); }),
            "block(2) on 4 nodes covers only 8 of the 9 indices");
  EXPECT_EQ(errorOf([] { Distribution::cyclic({0, 9}, 4, 0); }),
            "the width of cyclic(0) must be at least 1");
  EXPECT_EQ(errorOf([] { Distribution::generalBlock({0, 9}, {4, 4}); }),
            "the gblock map sums to 8, but the dimension has 9 indices");
  EXPECT_EQ(errorOf([] { Distribution::generalBlock({0, 9}, {10, -1}); }),
            "entry 1 of the gblock map is negative: -1");
}

TEST(Layout, StoresEveryCellWhereTheModelDoes) {
  for (int seed = 0; seed < 400; ++seed) {
    Random random(seed);
    const RandomMapping mapping(random, {random.between(1, 20), random.between(1, 6)},
                                1 + random.below(6));
    const Layout layout = mapping.layout();
    for (int node = 0; node < mapping.grid.size(); ++node) {
      xmprt_array descriptor{};
      layout.describe(node, descriptor);
      const LocalSection section = layout.sectionOf(node);
      Index offset = 0, owned = 0;
      for (const Indices &cell : mapping.cells(node)) {
        ASSERT_EQ(section.offsetOf({cell[0], cell[1]}), offset) << "seed " << seed;
        ASSERT_EQ(subscript(descriptor, mapping, cell), offset++) << "seed " << seed;
        owned += mapping.owns(node, cell) ? 1 : 0;
      }
      ASSERT_EQ(section.size, offset) << "seed " << seed;
      ASSERT_EQ(section.ownedCount(), owned) << "seed " << seed;
    }
  }
}

TEST(Layout, EqualMappingsAreEqualValues) {
  const auto make = [](Index firstBlock, Index shadow) {
    return Layout({1, {2}}, {Distribution::generalBlock({0, 9}, {firstBlock, 9 - firstBlock})},
                  {{9, 0, 0, {shadow, shadow, false}}});
  };
  EXPECT_EQ(make(4, 1), make(4, 1));
  EXPECT_NE(make(4, 1), make(5, 1));
  EXPECT_NE(make(4, 1), make(4, 0));
  EXPECT_EQ(make(4, 1).withoutShadow(), make(4, 0));
}

TEST(Layout, RejectsWhatTheLanguageForbids) {
  const auto align = [](const std::vector<Alignment> &alignments) {
    return errorOf([&] { Layout({1, {2}}, {Distribution::cyclic({0, 8}, 2, 1)}, alignments); });
  };
  EXPECT_EQ(align({{8, 0, 1, {}}}),
            "dimension 1 is aligned with template indices 1..8, outside the template's 0..7");
  EXPECT_EQ(align({{8, 0, 0, {0, 1, false}}}),
            "dimension 1 is cyclic, so its shadow must be 0 or *, not 1");
  EXPECT_EQ(align({{8, noAxis, 0, {-1, 0, false}}}),
            "the shadow width -1 of dimension 1 is negative");
  EXPECT_EQ(align({{8, 0, 0, {}}, {Index{1} << 61, noAxis, 0, {}}}),
            "the size 8 * 2305843009213693952 overflows 64 bits");
}

} // namespace
} // namespace penumbra::runtime
