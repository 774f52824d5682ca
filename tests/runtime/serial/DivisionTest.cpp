#include "runtime/serial/Division.h"

#include <gtest/gtest.h>

namespace penumbra::runtime::serial {
namespace {

using Parallelism = Footprint::Parallelism;
constexpr Index u = Index{1} << 30, v = Index{2} << 30;

/// to[i][j] = f(from[i - 1][j], from[i + 1][j], from[i][j - 1], from[i][j + 1]) inside an n by n
/// grid.
Footprint stencil(Index to, Index from, Index n) {
  const Index row = 8 * n;
  const auto at = [&](Access::Kind kind, Index first) {
    return Access{
        kind, true, true, first + row + 8, 8, {{{{0, n - 2, 1}, row}, {{0, n - 2, 1}, 8}, {}}}, {}};
  };
  std::vector<Access> accesses{at(Access::Kind::Write, to)};
  for (const Index offset : {-row, row, Index{-8}, Index{8}})
    accesses.push_back(at(Access::Kind::Read, from + offset));
  return {accesses, 2, {n - 2, n - 2, 1}};
}

/// Jacobi's steps, as one rank plans them.
struct Jacobi {
  Index n;
  Owners owners;
  int rank = 0, haloDepth = 1;
  bool isOdd = false;
  Division division = {};

  Transfers step() {
    isOdd = !isOdd;
    const Footprint footprint = stencil(isOdd ? v : u, isOdd ? u : v, n);
    division = chooseDivision(footprint, owners, {/*isForced=*/true}).value();
    DividedCall call = planDividedCall(footprint, division, owners, rank).value();
    widenRim(footprint, owners, rank, haloDepth, division, call);
    owners = call.after;
    return call.before;
  }
};

Index bytesReceived(const Transfers &transfers) {
  Index bytes = 0;
  for (const auto &[peer, runs] : transfers.receives)
    bytes += bytesIn(runs);
  return bytes;
}

TEST(Division, SlabsTakeOneRowFromEachNeighbor) {
  Jacobi jacobi{258, Owners(4), /*rank=*/2};
  EXPECT_TRUE(jacobi.step().receives.empty());
  const Transfers transfers = jacobi.step();
  EXPECT_EQ(jacobi.division.cuts, (std::vector<Index>{0, 64, 128, 192, 256}));
  ASSERT_EQ(transfers.receives.size(), 2U);
  for (const int peer : {1, 3}) {
    EXPECT_GE(bytesIn(transfers.receives.at(peer)), 256 * 8);
    EXPECT_LE(bytesIn(transfers.receives.at(peer)), 258 * 8);
  }
}

TEST(Division, ThinSlabsBecomeBlocks) {
  Jacobi jacobi{258, Owners(64), /*rank=*/27};
  jacobi.step();
  for (int step = 0; step < 3; ++step) {
    const Transfers transfers = jacobi.step();
    EXPECT_EQ(jacobi.division.columns(), 8);
    EXPECT_EQ(transfers.receives.size(), 4U);
    EXPECT_EQ(bytesReceived(transfers), 4 * 32 * 8);
  }
}

TEST(Division, DeepHalosTravelEveryFewSteps) {
  Jacobi jacobi{130, Owners(3), /*rank=*/1, /*haloDepth=*/4};
  std::string pattern;
  for (int step = 0; step < 13; ++step)
    pattern += jacobi.step().receives.empty() ? '.' : 'x';
  EXPECT_EQ(pattern, "....x...x...x");
}

TEST(Division, GaussSeidelIsAPipeline) {
  EXPECT_EQ(stencil(v, u, 100).parallelism[0], Parallelism::Full);
  const Footprint inPlace = stencil(u, u, 100);
  EXPECT_EQ(inPlace.parallelism[0], Parallelism::Pipeline);
  EXPECT_EQ(inPlace.parallelism[1], Parallelism::None);
  const Division division = chooseDivision(inPlace, Owners(2), {/*isForced=*/true}).value();
  const Transfers transfers = planBlock(inPlace, division, {10, 20}, /*rank=*/1);
  const Index first = u + 8 * (49 * 100 + 11);
  EXPECT_TRUE(transfers.receives.at(0) == (Runs{{first, first + 80}}));
  EXPECT_TRUE(transfers.sends.empty());
}

} // namespace
} // namespace penumbra::runtime::serial
