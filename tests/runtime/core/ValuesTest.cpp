// The parts of core that need no MPI.
#include "runtime/base/Settings.h"
#include "runtime/mapping/NodeShape.h"
#include "tests/runtime/support/Failures.h"

#include <algorithm>
#include <numeric>
#include <random>

namespace penumbra::runtime {
namespace {

using Ranks = std::vector<int>;

Ranks randomRanks(std::mt19937 &random) {
  Ranks ranks(12);
  std::iota(ranks.begin(), ranks.end(), 0);
  if (random() % 2 == 0)
    std::shuffle(ranks.begin(), ranks.end(), random);
  else if (random() % 2 == 0)
    ranks = random() % 2 == 0 ? Ranks{11, 8, 5, 2} : Ranks{5, 4, 3, 2, 1};
  ranks.resize(random() % (ranks.size() + 1));
  return ranks;
}

TEST(NodeSet, BehavesAsItsList) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const Ranks a = randomRanks(random);
    const Ranks b = randomRanks(random);
    const NodeSet set(a);
    ASSERT_EQ(set.ranks(), a);
    ASSERT_EQ(set == NodeSet(b), a == b);
    for (int rank = -1; rank < 13; ++rank) {
      const auto found = std::find(a.begin(), a.end(), rank);
      ASSERT_EQ(set.positionOf(rank), found == a.end() ? NodeSet::absent : found - a.begin());
    }
    Ranks common;
    Ranks strangers;
    for (const int rank : a)
      (std::count(b.begin(), b.end(), rank) > 0 ? common : strangers).push_back(rank);
    ASSERT_EQ(set.intersect(NodeSet(b)).ranks(), common);
    ASSERT_EQ(set.firstOutside(NodeSet(b)), strangers.empty() ? NodeSet::absent : strangers[0]);
  }
}

TEST(NodeSet, EqualListsAreEqualHoweverMade) {
  const NodeSet selected = NodeSet({7, 1, 2, 4, 3}).select(NodeSet({1, 2, 4}));
  EXPECT_EQ(selected, NodeSet::strided(1, 3));
  EXPECT_EQ(selected.hash(), NodeSet::strided(1, 3).hash());
  EXPECT_EQ(NodeSet::strided(0, 1000000, 2).select(NodeSet::strided(5, 3, -2)).ranks(),
            (Ranks{10, 6, 2}));
}

TEST(NodeShape, NearSquareHasMoreNodesAlongTheSlowerDimension) {
  EXPECT_EQ(nearSquare(1, 3), (Ranks{1, 1, 1}));
  EXPECT_EQ(nearSquare(2, 2), (Ranks{2, 1}));
  EXPECT_EQ(nearSquare(12, 2), (Ranks{4, 3}));
  EXPECT_EQ(nearSquare(12, 3), (Ranks{3, 2, 2}));
  EXPECT_EQ(nearSquare(72, 2), (Ranks{9, 8}));
  EXPECT_EQ(nearSquare(97, 2), (Ranks{97, 1}));
  EXPECT_EQ(nearSquare(1000000, 3), (Ranks{100, 100, 100}));
}

TEST(NodeShape, BlockedPlacementGivesEachHostASquare) {
  Ranks hosts(16);
  for (int rank = 0; rank < 16; ++rank)
    hosts[rank] = rank / 4;
  EXPECT_EQ(placeInTiles({2, {4, 4}}, hosts).ranks(),
            (Ranks{0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13, 10, 11, 14, 15}));
}

TEST(NodeShape, BlockedPlacementCopesWithInterleavedAndUnequalHosts) {
  EXPECT_EQ(placeInTiles({1, {4}}, {0, 1, 0, 1}).ranks(), (Ranks{0, 2, 1, 3}));
  EXPECT_EQ(placeInTiles({2, {2, 3}}, {0, 0, 0, 0, 1, 1}).ranks(), (Ranks{0, 2, 4, 1, 3, 5}));
  EXPECT_EQ(placeInTiles({2, {1, 3}}, {0, 1, 0}).ranks(), (Ranks{0, 2, 1}));
}

TEST(Environment, AcceptsValidSettings) {
  setenv("XMP_TEST", "", 1);
  EXPECT_FALSE(integerSetting("XMP_TEST", 1, 9));
  setenv("XMP_TEST", "Two", 1);
  EXPECT_EQ(choiceSetting<int>("XMP_TEST", {{"one", 1}, {"two", 2}}), 2);
  setenv("XMP_TEST", "0.5", 1);
  EXPECT_EQ(secondsSetting("XMP_TEST"), 0.5);
}

TEST(Environment, SaysWhatWouldBeValid) {
  for (const char *text : {"0", "4x", "-1", "nan", "inf", "99999999999999999999e999"}) {
    setenv("XMP_TEST", text, 1);
    EXPECT_FAILURE(integerSetting("XMP_TEST", 1, 9), "must be an integer from 1 to 9");
    EXPECT_FAILURE(secondsSetting("XMP_TEST"), "must be a positive number of seconds");
    EXPECT_FAILURE(choiceSetting<int>("XMP_TEST", {{"one", 1}, {"two", 2}}), "one of: one, two");
  }
}

} // namespace
} // namespace penumbra::runtime
