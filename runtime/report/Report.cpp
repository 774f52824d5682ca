#include "runtime/report/Report.h"

#include "runtime/base/Mpi.h"
#include "runtime/base/Settings.h"
#include "runtime/base/World.h"
#include "runtime/report/MergeOverRanks.h"
#include "runtime/report/ReportText.h"
#include "runtime/report/WholeFile.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

namespace penumbra::runtime {
namespace {

namespace fs = std::filesystem;

fs::path writableJsonFile(const std::string &name) {
  if (fs::path(name).extension() != ".json")
    fail(nullptr, "XMP_REPORT is '{}'; the choices are 0, 1 and FILE.json", name);
  std::error_code error;
  fs::path file = fs::absolute(name, error);
  if (!error && fs::is_directory(fs::status(file, error)))
    fail(nullptr, "XMP_REPORT: cannot write '{}': it is a directory", name);
  if (access(file.parent_path().c_str(), W_OK) != 0)
    fail(nullptr, "XMP_REPORT: cannot write '{}': {}", name, std::strerror(errno));
  return file;
}

} // namespace

struct Report {
  ~Report();

  Communicator communicator = duplicateEntire();
  fs::path file; // absolute, since the program may change directory; empty for the table
  HaloRecords records;
  std::vector<ChainRecord> chains;
  std::vector<NestRecord> nests;
};

Report::~Report() {
  // A directive in a header is one site in each file that includes it.
  HaloRecords own = mergedByDirective(std::move(records), &HaloRecord::addSchedule);
  // Only text that has been through the encoding compares equal to that of other ranks.
  own = decodeRecords(encodeRecords(own));
  const auto byPlace = [](const auto &a, const auto &b) {
    return std::tie(a.file, a.line) < std::tie(b.file, b.line);
  };
  std::sort(chains.begin(), chains.end(), byPlace);
  std::sort(nests.begin(), nests.end(), byPlace);
  mergeOverRanks(
      communicator, [&] { return encodeRecords(own); },
      [&](const std::string &text) {
        const HaloRecords more = decodeRecords(text);
        own.insert(own.end(), more.begin(), more.end());
        own = mergedByDirective(std::move(own), &HaloRecord::addRank);
      });
  const RunSummary run{world().size, world().hostCount, std::move(own), std::move(chains),
                       std::move(nests)};
  if (world().rank != 0)
    return;
  if (file.empty())
    std::fputs(reportAsTable(run).c_str(), stderr);
  else if (!replaceFile(file, reportAsJson(run)))
    fail(nullptr, "XMP_REPORT: cannot write '{}': {}", file.string(), std::strerror(errno));
}

void startReport() {
  const std::string setting = textSetting("XMP_REPORT").value_or("0");
  if (setting == "0")
    return;
  const fs::path file = world().rank != 0 || setting == "1" ? "" : writableJsonFile(setting);
  startService<Report>().file = file;
}

bool reportWanted() { return findService<Report>() != nullptr; }

void addToReport(HaloRecord record) {
  if (reportWanted())
    service<Report>().records.push_back(std::move(record));
}

void addToReport(ChainRecord record) {
  if (reportWanted())
    service<Report>().chains.push_back(std::move(record));
}

void addToReport(NestRecord record) {
  if (reportWanted())
    service<Report>().nests.push_back(std::move(record));
}

} // namespace penumbra::runtime
