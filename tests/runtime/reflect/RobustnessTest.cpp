// What exchanges report, what they cost in memory, and how they cope when memory is short.
#include "runtime/base/Host.h"
#include "runtime/base/Threads.h"
#include "runtime/base/World.h"
#include "runtime/exchange/methods/Method.h"
#include "runtime/memory/SharedBlock.h"
#include "runtime/report/Report.h"
#include "runtime/tune/Tuner.h"
#include "tests/runtime/reflect/HaloFixture.h"
#include "tests/runtime/support/Failures.h"
#include "tests/runtime/support/Setting.h"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <nlohmann/json.hpp>

namespace penumbra::runtime {
namespace {

constexpr xmprt_width none{0, 0, 0}, one{1, 1, 0}, oneRound{1, 1, periodic};

Shape rowsOf(Index length, Index elementSize = sizeof(double)) {
  return {"rows",
          {{2 * world().size, XMPRT_BLOCK, one, oneRound}, {length, XMPRT_WHOLE, none, none}},
          0,
          elementSize};
}

/// The report's entry for the one directive that `run` calls; null except on rank 0.
nlohmann::json reportOf(const std::function<void()> &run) {
  const int process = gatherFromAll(MPI_COMM_WORLD, getpid()).front();
  const std::string file = testing::TempDir() + "halo_test." + std::to_string(process) + ".json";
  {
    const Setting report("XMP_REPORT", file.c_str());
    startReport();
  }
  run();
  stopService<Halos>();
  stopService<Report>();
  useSettings("");
  if (world().rank != 0)
    return nullptr;
  const nlohmann::json report = nlohmann::json::parse(std::ifstream(file));
  unlink(file.c_str());
  EXPECT_EQ(report["reflect"].size(), 1U);
  return report["reflect"][0];
}

void reflectOften(const Shape &shape, int calls) {
  xmprt_site *site = newSite();
  for (int call = 0; call < calls; ++call) {
    TestArray local(shape);
    local.fill(call);
    reflect(site, {&local});
    EXPECT_TRUE(local.isReflected());
  }
}

TEST(HaloReport, NamesTheForcedMethodAndCountsItsTraffic) {
  const int ranks = world().size, calls = 3, length = 5;
  for (const Method *method : methods()) {
    if (!isBuilt(*method))
      continue;
    useSettings(method->name);
    const nlohmann::json entry = reportOf([&] { reflectOften(rowsOf(length), calls); });
    if (entry.is_null())
      continue;
    if (!method->withinHostOnly || world().hostCount == 1)
      EXPECT_EQ(entry["method"], method->name);
    EXPECT_EQ(entry["calls"], calls);
    EXPECT_EQ(entry["schedules"], 1);
    EXPECT_EQ(entry["messages"], calls * ranks * std::min(ranks - 1, 2));
    EXPECT_EQ(entry["bytes"], sizeof(double) * calls * ranks * 2 * length);
    EXPECT_EQ(entry["bytes_between_hosts"] > 0, world().hostCount > 1);
  }
}

TEST(HaloReport, TheTunerSettlesOnALocalArrayAndItsSettingPinsTheChoice) {
  if (world().size == 1)
    GTEST_SKIP() << "one rank has nothing to tune";
  useSettings("");
  const nlohmann::json tuned = reportOf([] { reflectOften(rowsOf(200), Tuner::mostCalls(8) + 1); });
  std::array<char, 200> setting{};
  if (!tuned.is_null()) {
    EXPECT_EQ(tuned["tuning"], "settled");
    EXPECT_GE(tuned["tried"].size(), 3U);
    tuned["setting"].get<std::string>().copy(setting.data(), setting.size() - 1);
  }
  MPI_Bcast(setting.data(), setting.size(), MPI_CHAR, 0, MPI_COMM_WORLD);
  const std::string text = setting.data();
  const std::size_t method = text.find('=') + 1, space = text.find(' ');
  useSettings(text.substr(method, space - method), text.substr(text.find('=', space) + 1));
  const nlohmann::json pinned = reportOf([] { reflectOften(rowsOf(200), 1); });
  if (!pinned.is_null()) {
    EXPECT_EQ(pinned["tuning"], "none");
    EXPECT_EQ(pinned["setting"], text);
  }
}

TEST(HaloReport, ThreadsCopyWhenPinnedButNeverOutnumberTheCores) {
  useSettings("pack", "threads=2");
  const nlohmann::json entry = reportOf([] { reflectOften(rowsOf(1001), 2); });
  int threads = std::min({2, coresOfThisRank(), availableThreads()});
  MPI_Allreduce(MPI_IN_PLACE, &threads, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  if (!entry.is_null())
    EXPECT_EQ(entry["threads"], threads);
}

TEST(HaloReport, ThreadsAreNotWokenForSmallCopies) {
  useSettings("pack");
  const nlohmann::json entry = reportOf([] { reflectOften(rowsOf(100), 2); });
  if (!entry.is_null())
    EXPECT_EQ(entry["threads"], 1);
  useSettings("pack");
  reflectOften(rowsOf(5000), 1); // large enough to have the threshold measured
}

TEST(HaloMemory, StaysFlatWhenALocalArrayIsMadeOnEveryCall) {
  if (world().size != 2)
    GTEST_SKIP() << "one rank count is enough";
  forEachProtocol([] {
    xmprt_site *site = newSite();
    const auto heapAfter = [site](int calls) {
      for (int call = 0; call < calls; ++call) {
        const TestArray local(rowsOf(4));
        reflect(site, {&local});
      }
      return static_cast<std::int64_t>(mallinfo2().uordblks);
    };
    const std::int64_t before = heapAfter(100);
    const int calls = 2000;
    EXPECT_LT(heapAfter(calls) - before, 16 * calls); // less than the smallest allocation per call
  });
}

/// Leaves a rank no shared memory to allocate, for a scope.
class FullSegment {
public:
  explicit FullSegment(bool full) {
    getrlimit(RLIMIT_FSIZE, &original);
    const rlimit nothing{0, original.rlim_max};
    trimStorage();
    if (full)
      setrlimit(RLIMIT_FSIZE, &nothing);
  }
  FullSegment(const FullSegment &) = delete;
  FullSegment &operator=(const FullSegment &) = delete;
  ~FullSegment() { setrlimit(RLIMIT_FSIZE, &original); }

private:
  rlimit original{};
};

TEST(HaloMemory, AutoStepsAroundSharedMemoryThatIsFullOnOneRank) {
  useSettings("");
  const nlohmann::json entry = reportOf([] {
    const FullSegment limit(world().rank == world().size - 1);
    reflectOften(rowsOf(200), Tuner::mostCalls(8) + 1);
  });
  if (!entry.is_null() && world().size > 1 && world().hostCount == 1)
    EXPECT_NE(entry["method"], "shared");
}

TEST(HaloMemory, ForcingSharedWithoutMemoryIsAnErrorThatSaysWhy) {
  if (world().size == 1 || world().hostCount > 1)
    GTEST_SKIP() << "needs every rank to fail alike";
  useSettings("shared");
  const FullSegment limit(true);
  const TestArray array(rowsOf(4));
  EXPECT_FAILURE(reflect(newSite(), {&array}),
                 "the method shared cannot work here: cannot allocate");
}

// Needs about 20 GiB on two ranks.
TEST(HaloMemory, DISABLED_AMessageMayExceedTwoGibibytes) {
  const Index length = (Index{1} << 31) + 4096;
  const Shape shape{
      "huge",
      {{world().size, XMPRT_BLOCK, {1, 0, 0}, {1, 0, 0}}, {length, XMPRT_WHOLE, none, none}},
      0,
      1};
  const TestArray array(shape);
  auto *halo = static_cast<char *>(const_cast<void *>(array.field().data));
  char salt = 0;
  forEachProtocol([&] {
    ++salt;
    const std::array<Index, 3> probes{0, Index{1} << 31, length - 1};
    for (const Index probe : probes)
      halo[length + probe] = static_cast<char>(salt + world().rank);
    reflect(newSite(), {&array});
    for (const Index probe : probes)
      EXPECT_EQ(halo[probe], world().rank == 0 ? 0 : salt + world().rank - 1);
  });
}

} // namespace
} // namespace penumbra::runtime
