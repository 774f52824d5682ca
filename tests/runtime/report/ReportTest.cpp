#include "runtime/report/ReportText.h"

#include "runtime/report/Advice.h"

#include <gtest/gtest.h>

namespace penumbra::runtime {
namespace {

HaloRecord recordAt(std::string file, int line, std::string method, std::int64_t calls) {
  HaloRecord record;
  record.file = std::move(file);
  record.line = line;
  record.method = std::move(method);
  record.calls = record.describedCalls = calls;
  record.bytes = 100 * calls;
  record.seconds = 0.5;
  return record;
}

bool contains(const std::string &text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

TEST(Report, RanksSumTheirTrafficAndSchedulesTheirCallsToo) {
  const HaloRecords records{recordAt("b.c", 1, "pack", 2), recordAt("a.c", 9, "pack", 1),
                            recordAt("b.c", 1, "shared", 5)};
  const HaloRecords ranks = mergedByDirective(records, &HaloRecord::addRank);
  ASSERT_EQ(ranks.size(), 2U);
  EXPECT_EQ(ranks[1].method, "shared");
  EXPECT_EQ(std::tuple(ranks[1].calls, ranks[1].bytes, ranks[1].seconds), std::tuple(5, 700, 0.5));
  const HaloRecord both = mergedByDirective(records, &HaloRecord::addSchedule)[1];
  EXPECT_EQ(std::tuple(both.calls, both.bytes, both.seconds), std::tuple(7, 700, 1.0));
}

TEST(Report, AFileNameStaysText) {
  const std::string name = "a \"b\"\\{}\n.c";
  EXPECT_EQ(decodeRecords(encodeRecords({{recordAt(name, 3, "pack", 1)}})).halos.at(0).file, name);
  EXPECT_TRUE(contains(reportAsTable({1, 1, {recordAt(name, 3, "pack", 1)}}), name + ":3"));
  EXPECT_TRUE(contains(reportAsJson({1, 1, {recordAt("\xff.c", 3, "pack", 1)}}), "\uFFFD.c"));
}

TEST(Report, TheTableShowsRoutesTrialsAndTheSetting) {
  HaloRecord record = recordAt("heat.c", 41, "shared", 9);
  record.methodBetweenHosts = "pack";
  record.setting = "XMP_REFLECT_METHOD=shared";
  record.tried = {{"shared+pack", "", 6, 2.5e-6}, {"shared+rdma", "", 3, 0}};
  const std::string table = reportAsTable({4, 2, {record}});
  EXPECT_TRUE(contains(table, "heat.c:41  shared+pack")) << table;
  EXPECT_TRUE(contains(table, "tried: shared+pack 2.50 us, shared+rdma\n")) << table;
  EXPECT_TRUE(contains(table, "pin with: XMP_REFLECT_METHOD=shared\n")) << table;
}

NestRecord nestAt(int line, double seconds, double undividedSeconds = 0) {
  NestRecord nest{"a.c", line, line};
  nest.seconds = nest.leastSeconds = nest.mostSeconds = seconds;
  nest.undividedSeconds = undividedSeconds;
  return nest;
}

/// Of 10 seconds on two ranks, 6 are in a divided nest, 1 in exchanges, and 2.5 in undivided loops.
RunSummary serialRun() {
  RunSummary run{2, 1, {}, {}, {nestAt(1, 0.5, 0.5), nestAt(2, 6), nestAt(3, 2, 2)}};
  run.nests[2].obstacle = "each iteration needs those before it";
  run.byRank.assign(2, {10, 6, 1, 0});
  run.isSerialProgram = true;
  return run;
}

TEST(Report, NestsKeepTheLowestRanksFiguresAndTheSpread) {
  const NestRecords merged =
      mergedOverRanks({nestAt(2, 5), nestAt(2, 1)}, {nestAt(1, 9), nestAt(2, 3), nestAt(2, 2)});
  std::vector<std::array<double, 3>> seconds;
  for (const NestRecord &nest : merged)
    seconds.push_back({nest.seconds, nest.leastSeconds, nest.mostSeconds});
  EXPECT_EQ(seconds, (decltype(seconds){{9, 9, 9}, {5, 3, 5}, {1, 1, 2}}));
}

TEST(Report, EveryFormShowsWhatRanUndivided) {
  RunSummary run = serialRun();
  EXPECT_TRUE(contains(reportAsTable(run), "Undivided: 30.0% of the run, 3.000000 s\n"
                                           "   20.0%  a.c:3  each iteration needs those before it\n"
                                           "    5.0%  a.c:1"));
  EXPECT_TRUE(contains(reportAsJson(run), R"("share": 0.3,)"));
  EXPECT_TRUE(contains(reportAsHtml(run), "3 s, or 30.0% of the run"));
  run.isSerialProgram = false;
  EXPECT_FALSE(contains(reportAsTable(run), "Undivided"));
}

TEST(Report, AdviceComesInTheOrderOfItsTime) {
  RunSummary run = serialRun();
  run.byRank[1].waitingSeconds = 5;
  std::vector<std::tuple<double, std::string, std::string>> given;
  for (const Advice &advice : adviceFor(run))
    given.emplace_back(advice.seconds, advice.title, advice.place);
  EXPECT_EQ(given, (decltype(given){{6, "Look at this nest's inner loop", "a.c:2"},
                                    {2.5, "Balance the ranks", ""},
                                    {2, "Let the ranks divide this loop", "a.c:3"}}));
}

TEST(Report, AdviceOnANestFollowsItsTraffic) {
  RunSummary run = serialRun();
  run.bytesPerSecond = 100;
  for (const auto &[bytes, words] : {std::pair(60, "room to spare"),
                                     {540, "90% of the memory's bandwidth. Tiles"},
                                     {6000, "caches"}}) {
    run.nests[1].bytes = bytes;
    EXPECT_TRUE(contains(adviceFor(run).front().text, words)) << words;
  }
}

TEST(Report, AdviceTellsASlowExchangeFromWaitingInIt) {
  RunSummary run = serialRun();
  HaloRecord &halo = run.halos.emplace_back(recordAt("a.c", 7, "pack", 10));
  halo.schedules = 1;
  halo.seconds = halo.leastSeconds = 9;
  halo.tried = {{"pack", halo.setting, 10, 0.8}};
  EXPECT_EQ(adviceFor(run).front().title, "Exchange less here");
  halo.tried[0].seconds = 0.1;
  EXPECT_EQ(adviceFor(run).front().title, "Keep the ranks in step");
}

TEST(Report, NoNameBecomesMarkup) {
  const std::string name = "<script>\"é'&{}\xff";
  RunSummary run = serialRun();
  run.program = name;
  run.halos = {recordAt(name + "/" + name, 1, name, 1)};
  run.halos[0].arrays = name;
  run.tuners = {{name, name, name, "settled", name, {{name, name, 1, 1}}},
                {name, name, name, "remembered", name, {}}};
  for (NestRecord &nest : run.nests) {
    nest.file = run.halos[0].file;
    nest.obstacle = name;
    nest.endLine = 9;
    nest.bytes = 1;
  }
  run.sources[run.halos[0].file] = {name, name};
  const std::string page = reportAsHtml(run);
  EXPECT_TRUE(contains(page, "<h1>&#60;script&#62;&#34;é&#39;&#38;{}\uFFFD</h1>"));
  for (const char *raw : {"<script", "\"é", "é'", "\xff"})
    EXPECT_FALSE(contains(page, raw)) << raw;
}

TEST(Report, ThePageOfALargeRunShowsTheExtremes) {
  RunSummary run = serialRun();
  run.byRank.assign(1000, {10, 6, 1, 2});
  run.byRank[400].waitingSeconds = 0;
  run.byRank[500].waitingSeconds = 9;
  run.nests.assign(100, nestAt(1, 0.01));
  const std::string page = reportAsHtml(run);
  for (const char *part : {"<td>400</td>", "<td>500</td>", "and 80 more, with 8.0%"})
    EXPECT_TRUE(contains(page, part)) << part;
  EXPECT_FALSE(contains(page, "<td>450</td>"));
}

} // namespace
} // namespace penumbra::runtime
