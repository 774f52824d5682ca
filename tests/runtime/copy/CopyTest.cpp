#include "runtime/copy/Copy.h"
#include "tests/runtime/mapping/RandomMapping.h"

#include <complex>
#include <cstring>
#include <gtest/gtest.h>
#include <numeric>
#include <utility>

namespace penumbra::runtime {
namespace {

using Bytes = std::vector<unsigned char>;

/// Distinct elements with the given counts: the loops in any order, with gaps, some backwards.
Region randomRegion(Random &random, const Indices &counts) {
  Region region{random.between(0, 3), std::vector<Loop>(counts.size())};
  const int rank = static_cast<int>(counts.size());
  const std::vector<int> shuffled = random.permutation(rank);
  const bool inOrder = random.oneIn(2);
  Index stride = 1;
  for (int i = rank - 1; i >= 0; --i) {
    const int d = inOrder ? i : shuffled[i];
    stride += random.oneIn(3) ? 1 : 0;
    const bool backwards = random.oneIn(6);
    region.loops[d] = {counts[d], backwards ? -stride : stride};
    region.offset += backwards ? (counts[d] - 1) * stride : 0;
    stride *= counts[d];
  }
  return region;
}

Indices offsetsOf(const Region &region) {
  Indices offsets{region.offset};
  for (const Loop loop : region.loops)
    for (const Index start : std::exchange(offsets, {}))
      for (Index i = 0; i < loop.count; ++i)
        offsets.push_back(start + i * loop.stride);
  return offsets;
}

void expectExactCopy(const Piece &piece, Index size, int partCount) {
  Bytes source(piece.source.hull().end * size);
  constexpr std::size_t period = 251;
  std::iota(source.begin(), source.begin() + std::min(period, source.size()), 1);
  for (std::size_t done = period; done < source.size(); done *= 2)
    std::memcpy(&source[done], source.data(), std::min(done, source.size() - done));
  const Bytes blank((piece.target.hull().end + 1) * size);
  Bytes expected = blank, whole = blank, inParts = blank;
  const Indices from = offsetsOf(piece.source), to = offsetsOf(piece.target);
  for (std::size_t k = 0; k < to.size(); ++k)
    std::memcpy(&expected[to[k] * size], &source[from[k] * size], size);

  const Copy copy = Copy::between({piece}, ElementOperation::assign(size));
  EXPECT_EQ(copy.bytes(), piece.target.size() * size);
  copy.run(whole.data(), source.data());
  EXPECT_TRUE(whole == expected);
  for (int part = 0; part < partCount; ++part)
    copy.runPart(inParts.data(), source.data(), part, partCount);
  EXPECT_TRUE(inParts == expected);
}

TEST(Region, IsContiguousOnlyInOrder) {
  EXPECT_TRUE((Region{4, {{2, 3}, {1, 9}, {3, 1}}}.isContiguous()));
  EXPECT_FALSE((Region{4, {{3, 1}, {2, 3}}}.isContiguous()));
}

TEST(Copy, MovesExactlyTheRegionWholeOrInParts) {
  for (int seed = 0; seed < 1500 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Indices counts(random.below(5));
    for (Index &count : counts)
      count = random.between(1, counts.size() <= 2 ? 40 : 5);
    const Index size = random.oneIn(4) ? random.between(1, 140) : Index{1} << random.below(5);
    expectExactCopy({randomRegion(random, counts), randomRegion(random, counts)}, size,
                    1 + random.below(5));
  }
}

TEST(Copy, TransposesAcrossSquaresAndBands) {
  for (const Index size : {1, 2, 4, 8, 16})
    expectExactCopy({{1, {{301, 1}, {150, 303}}}, {3, {{301, 152}, {150, 1}}}}, size, 3);
}

TEST(Copy, StreamsLargeTiles) {
  expectExactCopy({{1, {{17000, 2}}}, {3, {{17000, 1}}}}, 1031, 1);
  expectExactCopy({{1, {{515, 1}, {517, 515}}}, {3, {{515, 520}, {517, 1}}}}, 16, 1);
}

TEST(Copy, PartsAddEachElementOnce) {
  std::vector<double> sums(60, 1), terms(60, 0.5);
  const Region rows{0, {{5, 12}, {11, 1}}};
  const Copy add = Copy::between({{rows, rows}}, ElementOperation::add(XMPRT_DOUBLE));
  for (int part = 0; part < 3; ++part)
    add.runPart(sums.data(), terms.data(), part, 3);
  EXPECT_EQ(std::count(sums.begin(), sums.end(), 1.5), 55);
  EXPECT_EQ(std::count(sums.begin(), sums.end(), 1.0), 5);
}

template <class To, class From>
To converted(From value, xmprt_type from, xmprt_type to) {
  To result{};
  Copy::between({Piece{}}, ElementOperation::convert(from, to)).run(&result, &value);
  return result;
}

TEST(Copy, ConvertsAsCDoes) {
  using Complex = std::complex<double>;
  EXPECT_EQ(converted<int>(-2.75, XMPRT_DOUBLE, XMPRT_INT32), -2);
  EXPECT_EQ(converted<unsigned char>(-1, XMPRT_INT32, XMPRT_UINT8), 255);
  EXPECT_EQ(converted<float>(Complex(1.5, 2), XMPRT_DOUBLE_COMPLEX, XMPRT_FLOAT), 1.5F);
  EXPECT_EQ(converted<Complex>(3, XMPRT_INT32, XMPRT_DOUBLE_COMPLEX), Complex(3, 0));
  EXPECT_TRUE(converted<bool>(Complex(0, 2), XMPRT_DOUBLE_COMPLEX, XMPRT_BOOL));
  EXPECT_TRUE(converted<bool>(256, XMPRT_INT32, XMPRT_BOOL));
}

} // namespace
} // namespace penumbra::runtime
