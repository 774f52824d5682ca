// The pure values of the optimiser, against enumeration.
#include "translator/analysis/Affine.h"

#include "translator/optimize/Halo.h"

#include <gtest/gtest.h>
#include <random>

namespace penumbra {
namespace {

const Affine i = Affine::of(1), j = Affine::of(2), n = Affine::of(3);

TEST(Affine, BoundsAClampedIndex) {
  const Facts atTheEnd = {i, n - i - 1, i + 1 - n};
  EXPECT_EQ(leastValue(n - 1 - i, atTheEnd), 0);
  EXPECT_EQ(greatestValue(n - 1 - i, atTheEnd), 0);
  EXPECT_EQ(greatestValue(n - 1 - i, {i, n - i - 1}), std::nullopt);
  EXPECT_EQ(lowerBounds(-i, {n - i - 1}, [](SymbolId symbol) { return symbol == 3; }),
            std::vector<Affine>{-n + 1});
}

TEST(Affine, ReasonsAboutIntegersAndNotFractions) {
  const Affine odd = i * 2 - j * 2 - 1;
  EXPECT_TRUE(isImpossible({odd, -odd}));
  const Affine sum = i + j - n * 2, difference = i - j - 1;
  EXPECT_TRUE(isImpossible({sum, -sum, difference, -difference}));
  EXPECT_FALSE(isImpossible({sum, -sum}));
}

TEST(Affine, ProvesOnlyWhatHolds) {
  std::mt19937 engine(1); // NOLINT(cert-msc*): the test must repeat
  const auto small = [&] { return std::uniform_int_distribution<int64_t>(-3, 3)(engine); };
  const auto randomForm = [&] { return i * small() + j * small() + 2 * small(); };
  int proofs = 0;
  for (int trial = 0; trial < 500; trial++) {
    const Facts facts = {i + 4, -i + 4, j + 4, -j + 4, randomForm(), randomForm()};
    const Affine form = randomForm();
    const std::optional<int64_t> least = leastValue(form, facts);
    const bool isProved = proves(facts, form);
    proofs += isProved ? 1 : 0;
    for (int64_t point = 0; point < 81; point++) {
      const auto valueOf = [&](const Affine &f) {
        return f.substituted(1, {point / 9 - 4}).substituted(2, {point % 9 - 4}).constant;
      };
      if (llvm::any_of(facts, [&](const Affine &fact) { return valueOf(fact) < 0; }))
        continue;
      ASSERT_TRUE(least && *least <= valueOf(form)) << "trial " << trial;
      ASSERT_TRUE(!isProved || valueOf(form) >= 0) << "trial " << trial;
    }
  }
  EXPECT_GT(proofs, 100);
}

TEST(Halo, KeepsWhatAnotherLeavesUnfilled) {
  const Halo cross{{{1, 1}, {1, 1}}, false}, box{{{1, 1}, {1, 1}}, true};
  const Halo lower{{{2, 0}, {0, 0}}}, periodic{{{1, 1, true}, {0, 0}}};
  EXPECT_TRUE(box.covers(cross));
  EXPECT_EQ(box.without(cross), box);
  EXPECT_EQ(cross.without(lower).asClauses(), " width(0:1, 1) orthogonal");
  EXPECT_EQ(periodic.without(box), periodic);
  EXPECT_EQ(cross.without(periodic).asClauses(), " width(0, 1)");
  EXPECT_EQ(box.cutTo(lower).asClauses(), " width(1:0, 0)");
  EXPECT_EQ(Halo::whole(2).cutTo(lower).asShadow(), "[*][0]");
}

} // namespace
} // namespace penumbra
