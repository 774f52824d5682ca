#include "runtime/base/World.h"
#include "runtime/collectives/Collectives.h"
#include "runtime/transport/RegionType.h"
#include "tests/runtime/gmove/TestArray.h"
#include "xmp_io.h"

#include <unistd.h>

namespace penumbra::runtime {
namespace {

constexpr long long intBytes = sizeof(int);

class GlobalIo : public testing::Test {
protected:
  void SetUp() override {
    int id = getpid();
    broadcast(&testSite, world().entire, 0, &id, sizeof id);
    path = testing::TempDir() + "xmp-io-test-" + std::to_string(id);
  }

  void TearDown() override {
    xmprt_barrier(&testSite, nullptr);
    std::remove(path.c_str());
    xmprt_barrier(&testSite, nullptr);
  }

  xmp_file_t *open(const char *mode) const { return xmp_fopen_all(path.c_str(), mode); }

  /// Closes the file and reads it with stdio.
  std::vector<int> contents(xmp_file_t *file) const {
    EXPECT_EQ(xmp_fclose_all(file), 0);
    std::vector<int> values;
    FILE *plain = std::fopen(path.c_str(), "rb");
    for (int value = 0; std::fread(&value, sizeof value, 1, plain) == 1;)
      values.push_back(value);
    std::fclose(plain);
    xmprt_barrier(&testSite, nullptr);
    return values;
  }

  std::string path;
};

using Range = std::unique_ptr<xmp_range_t, void (*)(xmp_range_t *)>;

Range rangeOf(const std::vector<Triplet> &triplets) {
  Range range(xmp_allocate_range(static_cast<int>(triplets.size())), xmp_free_range);
  int d = 0;
  for (const auto [first, count, step] : triplets)
    xmp_set_range(range.get(), ++d, static_cast<int>(first), static_cast<int>(count),
                  static_cast<int>(step));
  return range;
}

TEST_F(GlobalIo, SectionsLieInGlobalOrderUnderAnyMapping) {
  forSeeds(30, [&](Random &random) {
    const RandomSection section(random, randomExtents(random, 1 + random.below(3)));
    const Range range = rangeOf(section.triplets);
    const std::vector<int> values = counting<int>(section.extents, 1);
    std::vector<int> restored(values.size()), expected{42};
    const IntArray a("a", random, section.extents, values),
        b("b", random, section.extents, restored);
    for (int copy = 0; copy < 2; ++copy)
      for (const Indices &element : section.elements()) {
        const Index number = a.mapping.number(element);
        expected.push_back(restored[number] = values[number]);
      }

    xmp_file_t *file = open("w+");
    if (world().rank == 0)
      EXPECT_EQ(xmp_fwrite(file, expected.data(), intBytes, 1), intBytes);
    const bool throughView = random.oneIn(2);
    if (throughView)
      EXPECT_EQ(xmp_file_set_view_all(file, intBytes, a.descriptor(), range.get()), 0);
    Index bytes = xmp_fwrite_darray_all(file, a.descriptor(), range.get());
    bytes += xmp_fwrite_darray_all(file, a.descriptor(), range.get());
    allReduce(&testSite, world().entire, &bytes, 1, XMPRT_INT64, XMPRT_SUM);
    EXPECT_EQ(bytes + intBytes, intBytes * static_cast<Index>(expected.size()));

    EXPECT_EQ(throughView ? xmp_file_set_view_all(file, intBytes, b.descriptor(), range.get())
                          : xmp_fseek(file, intBytes, SEEK_SET),
              0);
    EXPECT_GE(xmp_fread_darray_all(file, b.descriptor(), range.get()), 0);
    EXPECT_TRUE(b.holds(restored));
    EXPECT_EQ(contents(file), expected);
  });
}

TEST_F(GlobalIo, AViewShowsEachNodeItsOwnElements) {
  forSeeds(15, [&](Random &random) {
    const Indices extents = randomExtents(random, 2);
    const std::vector<int> values = counting<int>(extents, 0);
    const IntArray a("a", random, extents, allRanks(), values);
    const Range range = rangeOf({{0, extents[0], 1}, {0, extents[1], 1}});
    std::vector<int> mine;
    for (const Indices &cell : a.mapping.cells(world().rank))
      if (a.mapping.owns(world().rank, cell))
        mine.push_back(static_cast<int>(a.mapping.number(cell)));
    const long long bytes = intBytes * static_cast<long long>(mine.size());

    xmp_file_t *file = open("w+");
    xmp_file_set_view_all(file, 0, a.descriptor(), range.get());
    EXPECT_EQ(xmp_fwrite_all(file, mine.data(), intBytes, mine.size()), bytes);
    EXPECT_EQ(xmp_fseek(file, -bytes, SEEK_END), 0);
    std::vector<int> seen(mine.size() + 3);
    EXPECT_EQ(xmp_fread_all(file, seen.data(), intBytes, seen.size()), bytes);
    seen.resize(mine.size());
    EXPECT_EQ(seen, mine);
    if (!mine.empty()) {
      int last = -1;
      xmp_fseek(file, -intBytes, SEEK_CUR);
      EXPECT_EQ(xmp_ftell(file), mine.back() * intBytes);
      EXPECT_EQ(xmp_fread(file, &last, intBytes, 1), intBytes);
      EXPECT_EQ(last, mine.back());
    }
    EXPECT_EQ(contents(file), values);
  });
}

/// The numbers of this rank's elements of a section, in the section's order.
std::vector<int> ownNumbers(const IntArray &array, const RandomSection &section) {
  std::vector<int> numbers;
  for (const Indices &element : section.elements())
    if (array.mapping.owns(world().rank, element))
      numbers.push_back(static_cast<int>(array.mapping.number(element)));
  return numbers;
}

TEST_F(GlobalIo, BuffersGoThroughAViewOfAnySection) {
  forSeeds(60, [&](Random &random) {
    const RandomSection section(random, randomExtents(random, 1 + random.below(3)));
    const IntArray a("a", random, section.extents, allRanks(), counting<int>(section.extents, 0));
    const std::vector<int> mine = ownNumbers(a, section);
    const long long bytes = intBytes * static_cast<long long>(mine.size());
    std::vector<int> expected;
    for (int copy = 0; copy < 2; ++copy)
      for (const Indices &element : section.elements())
        expected.push_back(static_cast<int>(a.mapping.number(element)));

    xmp_file_t *file = open("w+");
    xmp_file_set_view_all(file, 0, a.descriptor(), rangeOf(section.triplets).get());
    EXPECT_EQ(xmp_fwrite_all(file, mine.data(), 1, bytes), bytes);
    const long long cut = bytes / 3; // may lie within an element
    EXPECT_EQ(xmp_fwrite(file, mine.data(), 1, cut), cut);
    EXPECT_EQ(xmp_fwrite(file, reinterpret_cast<const char *>(mine.data()) + cut, 1, bytes - cut),
              bytes - cut);
    EXPECT_EQ(xmp_file_sync_all(file), 0);
    std::vector<int> seen(mine.size());
    xmp_fseek(file, bytes, SEEK_SET);
    EXPECT_EQ(xmp_fread_all(file, seen.data(), 1, bytes), bytes);
    EXPECT_EQ(seen, mine);
    EXPECT_EQ(contents(file), expected);
  });
}

TEST_F(GlobalIo, ASectionGoesThroughAViewOfTheWholeArrayInItsOwnOrder) {
  forSeeds(60, [&](Random &random) {
    const RandomSection section(random, randomExtents(random, 1 + random.below(3)));
    const std::vector<int> values = counting<int>(section.extents, 0);
    const IntArray a("a", random, section.extents, allRanks(), values);
    std::vector<Triplet> whole;
    for (const Index extent : section.extents)
      whole.push_back({0, extent, 1});
    const std::vector<int> mine = ownNumbers(a, section);

    xmp_file_t *file = open("w+");
    xmp_file_set_view_all(file, 0, a.descriptor(), rangeOf(whole).get());
    EXPECT_GE(xmp_fwrite_darray_all(file, a.descriptor(), rangeOf(section.triplets).get()), 0);
    std::vector<int> seen(mine.size());
    xmp_fseek(file, 0, SEEK_SET);
    xmp_fread(file, seen.data(), intBytes, seen.size());
    EXPECT_EQ(seen, mine);
    xmp_fseek(file, 0, SEEK_SET);
    EXPECT_GE(xmp_fread_darray_all(file, a.descriptor(), rangeOf(section.triplets).get()), 0);
    EXPECT_TRUE(a.holds(values));
    EXPECT_EQ(xmp_fclose_all(file), 0);
  });
}

TEST_F(GlobalIo, TheSharedPositionGivesEachRecordItsOwnPlace) {
  xmp_file_t *file = open("w+");
  EXPECT_EQ(xmp_file_clear_view_all(file, intBytes), 0);
  for (int record = 1 + world().rank; record <= 20; record += world().size)
    EXPECT_EQ(xmp_fwrite_shared(file, &record, intBytes, 1), intBytes);
  EXPECT_EQ(xmp_file_sync_all(file), 0);
  EXPECT_EQ(xmp_ftell_shared(file), 21 * intBytes);
  EXPECT_EQ(xmp_ftell(file), intBytes);

  EXPECT_EQ(xmp_fseek_shared_all(file, -20 * intBytes, SEEK_CUR), 0);
  int sum = 0;
  for (int record = 0; xmp_fread_shared(file, &record, intBytes, 1) > 0;)
    sum += record;
  allReduce(&testSite, world().entire, &sum, 1, XMPRT_INT32, XMPRT_SUM);
  EXPECT_EQ(sum, 210);

  if (world().rank == world().size - 1)
    EXPECT_EQ(xmp_fseek_shared(file, 8, SEEK_SET), 0);
  xmprt_barrier(&testSite, nullptr);
  EXPECT_EQ(xmp_ftell_shared(file), intBytes + 8);
  std::vector<int> records = contents(file);
  std::sort(records.begin(), records.end());
  EXPECT_EQ(records, counting<int>({21}, 0));
}

TEST_F(GlobalIo, ModesAreThoseOfFopen) {
  const int one = 1, two = 2;
  int value = 0;
  EXPECT_EQ(open("r"), nullptr);
  EXPECT_EQ(open("rw"), nullptr);
  xmp_file_t *file = open("wb");
  EXPECT_EQ(xmp_fwrite_all(file, &one, intBytes, 1), intBytes);
  EXPECT_LT(xmp_fread(file, &value, intBytes, 1), 0);
  EXPECT_EQ(contents(file), std::vector{1});

  file = open("a+");
  EXPECT_EQ(xmp_fread_all(file, &value, intBytes, 1), intBytes);
  EXPECT_EQ(xmp_fwrite(file, &two, intBytes, 1), intBytes);
  std::vector<int> expected(1 + world().size, two);
  expected[0] = value;
  EXPECT_EQ(contents(file), expected);

  file = open("r");
  EXPECT_LT(xmp_fwrite_all(file, &two, intBytes, 1), 0);
  EXPECT_EQ(contents(file), expected);
  EXPECT_EQ(contents(open("w")), std::vector<int>{});
}

TEST_F(GlobalIo, BadRequestsFailAndChangeNothing) {
  Random random(1);
  const std::vector<int> values = counting<int>({6}, 0);
  const IntArray a("a", random, {6}, values);
  EXPECT_EQ(xmp_allocate_range(0), nullptr);
  EXPECT_EQ(xmp_fclose_all(nullptr), 1);
  EXPECT_LT(xmp_ftell(nullptr), 0);

  xmp_file_t *file = open("w+");
  for (const std::vector<Triplet> &bad : std::vector<std::vector<Triplet>>{
           {{0, 7, 1}}, {{0, 4, 2}}, {{0, 2, 0}}, {{0, -1, 1}}, {{0, 6, 1}, {0, 1, 1}}})
    EXPECT_LT(xmp_fwrite_darray_all(file, a.descriptor(), rangeOf(bad).get()), 0);
  EXPECT_LT(xmp_fread_darray_all(file, a.descriptor(), rangeOf({{0, 6, 1}}).get()), 0);
  EXPECT_LT(xmp_fwrite_all(file, world().rank == 0 ? nullptr : values.data(), intBytes, 1), 0);
  EXPECT_NE(xmp_fseek(file, -1, SEEK_SET), 0);
  EXPECT_NE(xmp_file_clear_view_all(file, -1), 0);
  EXPECT_EQ(xmp_file_set_view_all(file, 0, a.descriptor(), rangeOf({{0, 6, 1}}).get()), 0);
  EXPECT_LT(xmp_fwrite_shared(file, values.data(), intBytes, 1), 0);
  EXPECT_TRUE(a.holds(values));
  EXPECT_EQ(contents(file), std::vector<int>{});
}

TEST(RegionType, SelectsTheRegionsInOrder) {
  const std::string letters = "abcdefghijkl";
  std::string picked(9, '.');
  const Datatype type = regionType({{6, {{2, -6}, {3, 1}}}, {11, {{3, -1}}}}, 1);
  MPI_Sendrecv(letters.data(), 1, type, 0, 0, picked.data(), 9, MPI_BYTE, 0, 0, MPI_COMM_SELF,
               MPI_STATUS_IGNORE);
  EXPECT_EQ(picked, "ghiabclkj");
}

TEST(RegionType, CountsPastAnInt) {
  const Index count = (Index{5} << 30) + 7;
  MPI_Count size = 0, lowest = 0, extent = 0;
  const Datatype type = regionType({{3, {{count, 2}}}}, 8);
  MPI_Type_size_x(type, &size);
  MPI_Type_get_true_extent_x(type, &lowest, &extent);
  EXPECT_EQ(size, count * 8);
  EXPECT_EQ(lowest, 24);
  EXPECT_EQ(extent, count * 16 - 8);
}

} // namespace
} // namespace penumbra::runtime
