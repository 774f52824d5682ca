#include "runtime/collectives/ExactSum.h"

#include <gtest/gtest.h>

#include <cfenv>
#include <cfloat>
#include <cmath>
#include <random>

namespace penumbra::runtime {
namespace {

static_assert(std::is_trivially_copyable_v<ExactSum>);

ExactSum sumOf(const std::vector<double> &terms) {
  xmprt_exact_sum sum{};
  for (const double term : terms)
    xmprt_exact_add(&sum, term);
  return ExactSum(sum);
}

double rounded(const std::vector<double> &terms) { return sumOf(terms).round<double>(); }

/// Of either sign, with full fractions and exponents in the range.
std::vector<double> randomTerms(std::mt19937_64 &random, int count, int least, int greatest) {
  std::uniform_real_distribution<double> fraction(-1, 1);
  std::uniform_int_distribution<int> exponent(least, greatest);
  std::vector<double> terms(count);
  for (double &term : terms)
    term = std::ldexp(fraction(random), exponent(random));
  return terms;
}

TEST(ExactSum, RoundsTwoTermsAsTheHardwareDoes) {
  std::mt19937_64 random(1);
  for (const int least : {-1090, -180, -30, 100, 964})
    for (int trial = 0; trial < 2000; ++trial) {
      const std::vector<double> terms = randomTerms(random, 2, least, least + 60);
      ASSERT_EQ(rounded(terms), terms[0] + terms[1]);
      ASSERT_EQ(sumOf({terms[0]}).round<float>(), static_cast<float>(terms[0]));
    }
}

TEST(ExactSum, RoundsOnce) {
  EXPECT_EQ(rounded({1, 0x1p-53}), 1);
  EXPECT_EQ(rounded({1, 0x1p-53, DBL_TRUE_MIN}), 1 + DBL_EPSILON);
  EXPECT_EQ(rounded({-1 - DBL_EPSILON, -0x1p-53}), -1 - 2 * DBL_EPSILON);
  EXPECT_EQ(sumOf({1, 0x1p-24, 0x1p-100}).round<float>(), 1 + FLT_EPSILON);
  EXPECT_EQ(rounded({DBL_MAX, DBL_MAX, -DBL_MAX}), DBL_MAX);
  EXPECT_EQ(rounded({DBL_MAX, 0x1p970}), INFINITY);
  EXPECT_EQ(rounded(std::vector<double>(5000, -DBL_MAX)), -INFINITY);
}

TEST(ExactSum, KeepsSpecialValuesInAFullBuffer) {
  const auto among = [](double first, double second, double rest) {
    std::vector<double> terms(2 * XMPRT_EXACT_BUFFER, rest);
    terms[7] = first;
    terms[XMPRT_EXACT_BUFFER + 1] = second;
    return rounded(terms);
  };
  EXPECT_EQ(among(INFINITY, INFINITY, 1), INFINITY);
  EXPECT_TRUE(std::isnan(among(INFINITY, -INFINITY, 1)));
  EXPECT_TRUE(std::isnan(among(1, NAN, 0)));
  EXPECT_EQ(among(DBL_TRUE_MIN, 0, 0), DBL_TRUE_MIN);
  EXPECT_TRUE(std::signbit(among(-0.0, -0.0, -0.0)));
  EXPECT_FALSE(std::signbit(among(-0.0, 0.0, -0.0)));
  EXPECT_FALSE(std::signbit(among(1, -1, -0.0)));
}

TEST(ExactSum, BuffersLoseNoBitOfAnyTerm) {
  std::mt19937_64 random(2);
  for (const int mode : {FE_UPWARD, FE_TONEAREST})
    for (const int least : {-1080, -970, -60, 900, 1019})
      for (const int spread : {0, 3, 49, 120, 700, 2100}) {
        const std::vector<double> terms =
            randomTerms(random, 3000, least, std::min(least + spread, 1024));
        std::fesetround(mode);
        xmprt_exact_sum halves[2] = {};
        for (std::size_t i = 0; i < terms.size(); ++i)
          xmprt_exact_add(&halves[i % 2], terms[i]);
        std::fesetround(FE_TONEAREST);
        xmprt_exact_merge(&halves[0], &halves[1]);
        ExactSum opposite;
        for (const double term : terms)
          opposite.add(-term);
        opposite += ExactSum(halves[0]);
        ASSERT_EQ(opposite.round<double>(), 0) << least << " + " << spread;
      }
}

TEST(ExactSum, CarriesBeforeADigitOverflows) {
  ExactSum sum = sumOf({-DBL_EPSILON + 2});
  for (int doubling = 0; doubling < 200; ++doubling)
    sum += ExactSum(sum);
  EXPECT_EQ(sum.round<double>(), std::ldexp(2 - DBL_EPSILON, 200));
}

} // namespace
} // namespace penumbra::runtime
