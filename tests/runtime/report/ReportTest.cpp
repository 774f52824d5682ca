#include "runtime/report/ReportText.h"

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
  EXPECT_EQ(decodeRecords(encodeRecords({recordAt(name, 3, "pack", 1)})).at(0).file, name);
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

} // namespace
} // namespace penumbra::runtime
