#include "tests/runtime/gmove/TestArray.h"
#include "tests/runtime/support/Failures.h"
#include "xmp.h"

#include <complex>

namespace penumbra::runtime {
namespace {

template <class T>
std::vector<T> randomValues(Random &random, const Indices &extents, int lowest, int highest) {
  std::vector<T> values(product(extents));
  for (T &value : values)
    value = T(static_cast<int>(random.between(lowest, highest)));
  return values;
}

TEST(Transform, Transposes) {
  forSeeds(40, [](Random &random) {
    const Index m = random.between(1, 40), n = random.oneIn(4) ? m : random.between(1, 40);
    const std::vector<double> values = counting<double>({m, n}, 1);
    std::vector<double> expected(m * n);
    const DoubleArray a("a", random, {m, n}, values), x("x", random, {n, m}, expected);
    for (Index e = 0; e < m * n; ++e)
      expected[e % n * m + e / n] = values[e];
    const DoubleArray &result = m == n ? a : x;
    xmp_transpose(result.descriptor(), a.descriptor(), 0);
    EXPECT_TRUE(result.holds(expected));
  });
}

template <class T, xmprt_type Type>
void checkMatmul(Random &random) {
  const Index m = random.between(1, 9), depth = random.between(1, 9), n = random.between(1, 9);
  const auto left = randomValues<T>(random, {m, depth}, -9, 9);
  const auto right = randomValues<T>(random, {depth, n}, -9, 9);
  std::vector<T> expected(m * n);
  for (Index e = 0; e < m * n; ++e)
    for (Index k = 0; k < depth; ++k)
      expected[e] += left[e / n * depth + k] * right[k * n + e % n];
  const TestArray<T, Type> a("a", random, {m, depth}, left), b("b", random, {depth, n}, right),
      x("x", random, {m, n}, counting<T>({m, n}, 5));
  const TestArray<T, Type> &result = depth == n ? a : x;
  xmp_matmul(result.descriptor(), a.descriptor(), b.descriptor());
  EXPECT_TRUE(result.holds(expected));
}

TEST(Transform, MultipliesMatrices) {
  forSeeds(30, checkMatmul<double, XMPRT_DOUBLE>);
  forSeeds(5, checkMatmul<int, XMPRT_INT32>);
  forSeeds(5, checkMatmul<std::complex<float>, XMPRT_FLOAT_COMPLEX>);
}

TEST(Transform, GathersAndScatters) {
  forSeeds(40, [](Random &random) {
    const Indices small = randomExtents(random, 1 + random.below(3));
    const Index count = product(small), columns = random.between(1, 5);
    const Indices large{count, columns};
    const std::vector<int> distinct = random.permutation(static_cast<int>(product(large)));
    const std::vector<double> few = counting<double>(small, -1000),
                              many = counting<double>(large, 1);
    std::vector<int> rows, places;
    std::vector<double> gathered, scattered = many;
    for (Index e = 0; e < count; ++e) {
      rows.push_back(static_cast<int>(distinct[e] / columns));
      places.push_back(static_cast<int>(distinct[e] % columns));
      gathered.push_back(many[distinct[e]]);
      scattered[distinct[e]] = few[e];
    }
    const IntArray i("i", random, small, rows), j("j", random, small, places);
    const DoubleArray x("x", random, small, few), y("y", random, small, few),
        a("a", random, large, many);
    xmp_gather(x.descriptor(), a.descriptor(), i.descriptor(), j.descriptor());
    EXPECT_TRUE(x.holds(gathered));
    xmp_scatter(a.descriptor(), y.descriptor(), i.descriptor(), j.descriptor());
    EXPECT_TRUE(a.holds(scattered));
  });
}

TEST(Transform, PacksAndUnpacks) {
  forSeeds(40, [](Random &random) {
    const Indices extents = randomExtents(random, 1 + random.below(3));
    const Indices length{product(extents) + random.below(3)};
    const bool masked = !random.oneIn(4);
    const auto flags = randomValues<int>(random, extents, masked ? -1 : 1, 1);
    const std::vector<double> values = counting<double>(extents, 1),
                              blank = counting<double>(length, -999);
    std::vector<double> packed = blank, unpacked = values;
    for (std::size_t e = 0, next = 0; e < values.size(); ++e)
      if (flags[e])
        std::swap(packed[next++], unpacked[e]);
    const IntArray mask("mask", random, extents, flags);
    const DoubleArray a("a", random, extents, values), v("v", random, length, blank),
        w("w", random, length, blank);
    xmp_pack(v.descriptor(), a.descriptor(), masked ? mask.descriptor() : nullptr);
    EXPECT_TRUE(v.holds(packed));
    xmp_unpack(a.descriptor(), w.descriptor(), masked ? mask.descriptor() : nullptr);
    EXPECT_TRUE(a.holds(unpacked));
  });
}

TEST(Transform, Sorts) {
  forSeeds(30, [](Random &random) {
    const Indices length{random.between(1, random.oneIn(2) ? 6 : 300)};
    auto values = randomValues<int>(random, length, random.oneIn(3) ? 99 : -100, 100);
    const IntArray source("a", random, length, values), target("x", random, length, values);
    xmp_sort_up(source.descriptor(), target.descriptor());
    EXPECT_TRUE(source.holds(values));
    std::sort(values.begin(), values.end());
    EXPECT_TRUE(target.holds(values));
    xmp_sort_down(source.descriptor(), source.descriptor());
    EXPECT_TRUE(source.holds({values.rbegin(), values.rend()}));
  });
}

TEST(Transform, NamesWhatIsWrong) {
  Random random(1);
  const DoubleArray wide("wide", random, {2, 3}, counting<double>({2, 3}, 0));
  const DoubleArray line("line", random, {4}, counting<double>({4}, 0));
  const IntArray tall("tall", random, {3, 2}, counting<int>({3, 2}, 0));
  void *const w = wide.descriptor(), *const l = line.descriptor(), *const t = tall.descriptor();
  EXPECT_FAILURE(xmp_transpose(w, w, 0), "'wide' has shape [2][3], but must have shape [3][2]");
  EXPECT_FAILURE(xmp_transpose(w, t, 0), "'wide' and 'tall' have different element types");
  EXPECT_FAILURE(xmp_matmul(w, l, w), "'line' has rank 1, but must have rank 2");
  EXPECT_FAILURE(xmp_matmul(w, w, w),
                 "xmp_matmul: 'wide' has shape [2][3], but must have shape [3][3]");
  EXPECT_FAILURE(xmp_gather(w, l, w), "the index array 'wide' does not hold integers");
  EXPECT_FAILURE(xmp_scatter(l, w, t), "'tall' has shape [3][2], but must have shape [2][3]");
  EXPECT_FAILURE(xmp_pack_nomask(l, w), "6 elements of 'wide' are selected, but 'line' has only 4");
  EXPECT_FAILURE(xmp_sort_up(w, w), "xmp_sort_up: 'wide' has rank 2");
}

} // namespace
} // namespace penumbra::runtime
