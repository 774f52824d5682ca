#include "runtime/base/World.h"
#include "runtime/collectives/Collectives.h"
#include "tests/runtime/gmove/TestArray.h"
#include "tests/runtime/io/Disk.h"
#include "tests/runtime/support/Failures.h"
#include "xmp_netcdf.h"

#include <arpa/inet.h>
#include <cmath>
#include <fstream>
#include <unistd.h>

namespace penumbra::runtime {
namespace {

class Netcdf : public testing::Test {
protected:
  void SetUp() override {
    int id = getpid();
    broadcast(&testSite, world().entire, 0, &id, sizeof id);
    path = testing::TempDir() + "xmp netcdf " + std::to_string(id);
  }

  void TearDown() override {
    xmprt_barrier(&testSite, nullptr);
    EXPECT_NE(access((path + ".partial").c_str(), F_OK), 0);
    std::remove(path.c_str());
    xmprt_barrier(&testSite, nullptr);
  }

  xmp_nc_t *open(const char *mode) const { return xmp_nc_open(path.c_str(), mode); }

  /// A new file with the variable v(time, d0, d1, ...), or without the time.
  xmp_nc_t *create(const Indices &extents, bool grows, xmp_nc_type type = XMP_NC_INT) const {
    xmp_nc_t *file = open("w");
    std::string names = grows ? "time" : "";
    xmp_nc_dimension(file, "time", XMP_NC_UNLIMITED);
    for (std::size_t d = 0; d < extents.size(); ++d) {
      const std::string name = "d" + std::to_string(d);
      xmp_nc_dimension(file, name.c_str(), extents[d]);
      names += " " + name;
    }
    xmp_nc_variable(file, "v", type, names.c_str());
    return file;
  }

  /// The values that end the file, read without the library.
  std::vector<int> lastValues(std::size_t count) const {
    std::vector<int> values(count);
    const auto bytes = static_cast<std::streamoff>(count * sizeof(int));
    std::ifstream plain(path, std::ios::binary);
    plain.seekg(-bytes, std::ios::end).read(reinterpret_cast<char *>(values.data()), bytes);
    for (int &value : values)
      value = static_cast<int>(ntohl(value));
    return values;
  }

  /// After `misuse`, closing must fail on every rank, and one must have said why.
  static void expectRefusal(xmp_nc_t *file, const std::string &cause,
                            const std::function<void(xmp_nc_t *)> &misuse) {
    testing::internal::CaptureStderr();
    misuse(file);
    EXPECT_NE(xmp_nc_close(file), 0) << cause;
    const std::string said = testing::internal::GetCapturedStderr();
    int speakers = said.find(cause) != std::string::npos ? 1 : 0;
    allReduce(&testSite, world().entire, &speakers, 1, XMPRT_INT32, XMPRT_SUM);
    EXPECT_EQ(speakers, 1) << "wanted: " << cause << "\ngot: " << said;
  }

  std::string path;
  Random fixed{1};
};

TEST_F(Netcdf, RecordsOfSectionsLieInGlobalOrderUnderAnyMapping) {
  forSeeds(25, [&](Random &random) {
    const RandomSection section(random, randomExtents(random, 1 + random.below(3)));
    xmp_range_t *range = xmp_allocate_range(static_cast<int>(section.extents.size()));
    Indices shape;
    for (const auto [first, count, step] : section.triplets) {
      shape.push_back(count);
      xmp_set_range(range, static_cast<int>(shape.size()), static_cast<int>(first),
                    static_cast<int>(count), static_cast<int>(step));
    }
    xmp_nc_t *file = create(shape, true);
    std::vector<int> expected;
    std::vector<double> firstRecord(product(section.extents));
    const DoubleArray b("b", random, section.extents, firstRecord);
    for (const int record : {0, 1}) {
      const std::vector<int> values = counting<int>(section.extents, 1 + 1000 * record);
      const IntArray a("a", random, section.extents, values);
      xmp_nc_write(file, "v", record, a.descriptor(), range);
      for (const Indices &element : section.elements()) {
        const Index number = a.mapping.number(element);
        expected.push_back(values[number]);
        firstRecord[number] = static_cast<double>(1 + number);
      }
    }
    EXPECT_EQ(xmp_nc_close(file), 0);
    EXPECT_EQ(lastValues(expected.size()), expected);

    file = open("r");
    EXPECT_EQ(xmp_nc_length(file, "time"), 2);
    xmp_nc_read(file, "v", 0, b.descriptor(), range);
    EXPECT_EQ(xmp_nc_close(file), 0);
    EXPECT_TRUE(b.holds(firstRecord));
    xmp_free_range(range);
  });
}

TEST_F(Netcdf, ATaskHasAFileOfItsOwn) {
  const Interval ranks{world().size / 2, world().size};
  const std::vector<int> values = counting<int>({5, 3}, 7);
  const IntArray a("a", fixed, {5, 3}, ranks, values);
  inTask(ranks, [&] {
    xmp_nc_t *file = create({5, 3}, false);
    xmp_nc_write(file, "v", XMP_NC_WHOLE, a.descriptor(), nullptr);
    EXPECT_EQ(xmp_nc_close(file), 0);
    EXPECT_EQ(lastValues(values.size()), values);
  });
}

TEST_F(Netcdf, AttributesAndValuesComeBack) {
  const std::vector<double> coordinates{0.5, 1.5, 2.5};
  const double scalar = -4;
  xmp_nc_t *file = create({3}, false, XMP_NC_FLOAT);
  xmp_nc_variable(file, "scalar", XMP_NC_SHORT, "");
  xmp_nc_variable(file, "time", XMP_NC_DOUBLE, "time");
  xmp_nc_set_text(file, "v", "units", "m s-1");
  xmp_nc_set_number(file, XMP_NC_GLOBAL, "version", XMP_NC_INT, 3);
  xmp_nc_write_values(file, "v", XMP_NC_WHOLE, coordinates.data(), 3);
  xmp_nc_write_values(file, "scalar", XMP_NC_WHOLE, &scalar, 1);
  EXPECT_EQ(xmp_nc_close(file), 0);
  for (const int record : {0, 1, 2}) {
    file = open("r+");
    xmp_nc_write_values(file, "time", xmp_nc_length(file, "time"), &coordinates[record], 1);
    EXPECT_EQ(xmp_nc_close(file), 0);
  }

  file = open("r");
  for (const char *name : {"v", "time"}) {
    std::vector<double> seen(3);
    xmp_nc_read_values(file, name, XMP_NC_WHOLE, seen.data(), 3);
    EXPECT_EQ(seen, coordinates);
  }
  double number = 0;
  xmp_nc_read_values(file, "scalar", XMP_NC_WHOLE, &number, 1);
  EXPECT_EQ(number, scalar);
  xmp_nc_read_values(file, "v", 2, &number, 1);
  EXPECT_EQ(number, 2.5);
  xmp_nc_get_number(file, XMP_NC_GLOBAL, "version", &number);
  EXPECT_EQ(number, 3);
  std::array<char, 6> units{};
  xmp_nc_get_text(file, "v", "units", units.data(), units.size());
  EXPECT_STREQ(units.data(), "m s-1");
  EXPECT_TRUE(xmp_nc_has(file, "v", "units") && xmp_nc_has(file, "v", nullptr));
  EXPECT_FALSE(xmp_nc_has(file, "v", "version") || xmp_nc_has(file, "w", nullptr));
  EXPECT_EQ(xmp_nc_close(file), 0);
  EXPECT_FAILURE(xmp_nc_close(file), "xmp_nc_close: the file is not open");
}

TEST_F(Netcdf, MistakesAreNamedAndLeaveTheOldFile) {
  const std::vector<int> values = counting<int>({2, 3}, 125);
  const IntArray a("a", fixed, {2, 3}, values);
  const auto writing = [&](const char *name, long long record) {
    return [=, &a](xmp_nc_t *file) { xmp_nc_write(file, name, record, a.descriptor(), nullptr); };
  };
  xmp_nc_t *good = create({2, 3}, true);
  writing("v", 0)(good);
  EXPECT_EQ(xmp_nc_close(good), 0);

  expectRefusal(create({3, 2}, true),
                "record 0 of 'v' has shape [d0=3][d1=2], but the array 'a' has shape [2][3]",
                writing("v", 0));
  expectRefusal(create({2, 3}, true), "there is no variable 'w'", writing("w", 0));
  expectRefusal(create({2, 3}, true, XMP_NC_BYTE), "not representable", writing("v", 0));
  expectRefusal(open("r+"), "there is no record 2 of 'v'", writing("v", 2));
  expectRefusal(open("r+"), "there is no record -1 of 'v'", writing("v", -1));
  expectRefusal(open("r"), "it is not open for writing", writing("v", 0));
  if (world().size > 1)
    expectRefusal(open("r+"), "rank 0 has other arguments", writing("v", world().rank % 2));
  expectRefusal(open("w"), "there is no dimension 'x'",
                [](xmp_nc_t *file) { xmp_nc_variable(file, "v", XMP_NC_INT, "x"); });
  expectRefusal(open("w"), "cannot define the dimension 'x' of length 0",
                [](xmp_nc_t *file) { xmp_nc_dimension(file, "x", 0); });
  expectRefusal(create({2, 3}, true), "definitions come before", [&](xmp_nc_t *file) {
    writing("v", 0)(file);
    xmp_nc_dimension(file, "late", 1);
  });
  double number = 0;
  expectRefusal(open("r"), "has shape [d0=2][d1=3], but the count is 1",
                [&](xmp_nc_t *file) { xmp_nc_read_values(file, "v", 0, &number, 1); });
  expectRefusal(open("r"), "cannot read the attribute 'v:scale'",
                [&](xmp_nc_t *file) { xmp_nc_get_number(file, "v", "scale", &number); });
  expectRefusal(nullptr, "not one of r, r+ and w", [&](xmp_nc_t *) { EXPECT_FALSE(open("a")); });
  expectRefusal(nullptr, "it is not a regular file",
                [](xmp_nc_t *) { EXPECT_FALSE(xmp_nc_open(testing::TempDir().c_str(), "w")); });
  EXPECT_EQ(lastValues(values.size()), values);
}

TEST_F(Netcdf, ValuesMustFitTheOtherType) {
  const auto store = [&](xmp_nc_type type, double value) {
    xmp_nc_t *file = create({1}, false, type);
    xmp_nc_write_values(file, "v", XMP_NC_WHOLE, &value, 1);
    double seen = 0;
    xmp_nc_read_values(file, "v", XMP_NC_WHOLE, &seen, 1);
    return xmp_nc_close(file) == 0 ? std::optional(seen) : std::nullopt;
  };
  EXPECT_EQ(store(XMP_NC_SHORT, -32768), -32768);
  EXPECT_EQ(store(XMP_NC_USHORT, 258.5), 258);
  EXPECT_EQ(store(XMP_NC_UINT64, 0x1p63), 0x1p63);
  EXPECT_EQ(store(XMP_NC_FLOAT, HUGE_VAL), HUGE_VAL);
  EXPECT_FALSE(store(XMP_NC_SHORT, 32768));
  EXPECT_FALSE(store(XMP_NC_UINT, -1));
  EXPECT_FALSE(store(XMP_NC_INT64, 0x1p63));
  EXPECT_FALSE(store(XMP_NC_INT, NAN));
  EXPECT_FALSE(store(XMP_NC_FLOAT, 1e39));
}

using NetcdfOnDisk = Disk;

xmp_nc_t *createSeries(const std::string &path) {
  xmp_nc_t *file = xmp_nc_open(path.c_str(), "w");
  xmp_nc_dimension(file, "time", XMP_NC_UNLIMITED);
  xmp_nc_variable(file, "v", XMP_NC_INT, "time");
  return file;
}

TEST_F(NetcdfOnDisk, AnyNameOfFopenWorks) {
  for (const std::string &name : awkwardNames()) {
    double value = 7;
    xmp_nc_t *file = createSeries(name);
    xmp_nc_write_values(file, "v", 0, &value, 1);
    EXPECT_EQ(xmp_nc_close(file), 0) << name;
    EXPECT_EQ(read(name).substr(0, 4), "CDF\5");
    value = 0;
    file = xmp_nc_open(name.c_str(), "r+");
    xmp_nc_read_values(file, "v", 0, &value, 1);
    EXPECT_EQ(xmp_nc_close(file), 0) << name;
    EXPECT_EQ(value, 7);
  }
}

TEST_F(NetcdfOnDisk, AWriteThatFailsOnOneNodeLeavesTheOldFile) {
  write("state", "old");
  const IntArray a("a", random, {4096}, lastRank(), counting<int>({4096}, 0));
  xmp_nc_t *file = xmp_nc_open("state", "w");
  xmp_nc_dimension(file, "x", 4096);
  xmp_nc_variable(file, "v", XMP_NC_INT, "x");
  {
    const SizeLimitOnLastRank limit(8192);
    EXPECT_NE(xmp_nc_write(file, "v", XMP_NC_WHOLE, a.descriptor(), nullptr), 0);
  }
  EXPECT_NE(xmp_nc_close(file), 0);
  EXPECT_EQ(read("state"), "old");
  EXPECT_EQ(listing(), Names{"state"});
  EXPECT_NE(xmp_nc_close(createSeries("/dev/full")), 0);
  EXPECT_EQ(xmp_nc_close(createSeries("/dev/null")), 0);
}

TEST_F(NetcdfOnDisk, ARecordIsAddedToAClassicFileAsSoonAsItIsWritten) {
  const auto classicFile = [](const std::vector<int> &values) {
    // int v(t), with t unlimited: the magic number, the records, and the three lists.
    std::vector<int> words{0x43444601, static_cast<int>(values.size())};
    words.insert(words.end(),
                 {10, 1, 1, 't' << 24, 0, 0, 0, 11, 1, 1, 'v' << 24, 1, 0, 0, 0, 4, 4, 80});
    words.insert(words.end(), values.begin(), values.end());
    for (int &word : words)
      word = static_cast<int>(htonl(word));
    return std::string(reinterpret_cast<const char *>(words.data()), words.size() * sizeof(int));
  };
  write("history", classicFile({5}));
  xmp_nc_t *file = xmp_nc_open("history", "r+");
  const double value = -6;
  EXPECT_EQ(xmp_nc_write_values(file, "v", 1, &value, 1), 0);
  EXPECT_EQ(read("history"), classicFile({5, -6}));
  EXPECT_EQ(xmp_nc_close(file), 0);

  write("history", classicFile({}).substr(0, 78));
  EXPECT_FALSE(xmp_nc_open("history", "r"));
}

} // namespace
} // namespace penumbra::runtime
