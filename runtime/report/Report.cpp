#include "runtime/report/Report.h"

#include "runtime/base/Mpi.h"
#include "runtime/base/Progress.h"
#include "runtime/base/Settings.h"
#include "runtime/base/World.h"
#include "runtime/report/Bandwidth.h"
#include "runtime/report/MergeOverRanks.h"
#include "runtime/report/ReportText.h"
#include "runtime/report/Sources.h"
#include "runtime/report/WholeFile.h"
#include "xmprt.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

namespace penumbra::runtime {
namespace {

namespace fs = std::filesystem;

enum class Form { Table, Json, Html };

Form formOf(const std::string &setting) {
  const fs::path extension = fs::path(setting).extension();
  if (setting != "1" && extension != ".json" && extension != ".html")
    fail(nullptr, "XMP_REPORT is '{}'; the choices are 0, 1, FILE.json and FILE.html", setting);
  return setting == "1" ? Form::Table : extension == ".json" ? Form::Json : Form::Html;
}

fs::path writableFile(const std::string &name) {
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
  explicit Report(const std::string &setting);
  ~Report();

  RankRecord ownTimes() const;
  MergedRecords mergedRecords();
  RunSummary summarize();

  Form form;
  Communicator communicator = duplicateEntire();
  fs::path file, folder; // absolute, since the program may change directory
  double began = now();
  HaloRecords records;
  std::vector<ChainRecord> chains;
  NestRecords nests;
  std::map<std::tuple<std::string, std::string, std::string>, TunerRecord> tuners;
};

Report::Report(const std::string &setting) : form(formOf(setting)) {
  if (std::error_code ignored; world().rank == 0 && form != Form::Table) {
    file = writableFile(setting);
    folder = fs::current_path(ignored);
  }
  startTimingWaits();
}

RankRecord Report::ownTimes() const {
  RankRecord own{now() - began, 0, 0, secondsWaited()};
  for (const NestRecord &nest : nests)
    own.dividedSeconds += nest.dividedSeconds();
  for (const HaloRecord &record : records)
    own.exchangeSeconds += record.seconds;
  return own;
}

/// Collective, and complete on rank 0.
MergedRecords Report::mergedRecords() {
  // A directive in a header is one site in each file that includes it. Only text that has been
  // through the encoding compares equal to that of other ranks.
  MergedRecords all = decodeRecords(encodeRecords(
      {mergedByDirective(std::move(records), &HaloRecord::addSchedule), std::move(nests)}));
  std::sort(all.nests.begin(), all.nests.end(), comesBefore);
  for (HaloRecord &record : all.halos)
    record.leastSeconds = record.seconds;
  for (NestRecord &nest : all.nests)
    nest.leastSeconds = nest.mostSeconds = nest.seconds;
  mergeOverRanks(
      communicator, [&] { return encodeRecords(all); },
      [&](const std::string &text) {
        const MergedRecords more = decodeRecords(text);
        all.halos.insert(all.halos.end(), more.halos.begin(), more.halos.end());
        all.halos = mergedByDirective(std::move(all.halos), &HaloRecord::addRank);
        all.nests = mergedOverRanks(all.nests, more.nests);
      });
  return all;
}

/// Collective, and complete on rank 0.
RunSummary Report::summarize() {
  std::vector<RankRecord> byRank = gatherFromAll(communicator, ownTimes());
  MergedRecords all = mergedRecords();
  std::sort(chains.begin(), chains.end(), [](const auto &a, const auto &b) {
    return std::tie(a.file, a.line) < std::tie(b.file, b.line);
  });
  RunSummary run{world().size, world().hostCount, std::move(all.halos), std::move(chains),
                 std::move(all.nests)};
  for (auto &[question, tuner] : tuners)
    run.tuners.push_back(std::move(tuner));
  run.byRank = std::move(byRank);
  run.isSerialProgram = (programNeeds() & XMPRT_NEEDS_SERIAL) != 0;
  if (form == Form::Html) {
    run.program = program_invocation_short_name;
    run.bytesPerSecond = measureBandwidth(communicator);
    if (world().rank == 0)
      addSources(run, folder);
  }
  return run;
}

Report::~Report() {
  const RunSummary run = summarize();
  if (world().rank != 0)
    return;
  if (form == Form::Table)
    std::fputs(reportAsTable(run).c_str(), stderr);
  else if (!replaceFile(file, form == Form::Json ? reportAsJson(run) : reportAsHtml(run)))
    fail(nullptr, "XMP_REPORT: cannot write '{}': {}", file.string(), std::strerror(errno));
}

void startReport() {
  if (const std::string setting = textSetting("XMP_REPORT").value_or("0"); setting != "0")
    startService<Report>(setting);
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

void addToReport(TunerRecord record) {
  if (!reportWanted())
    return;
  const auto progressOf = [](const TunerRecord &tuner) {
    return std::pair(!tuner.choice.empty(), tuner.tried.size());
  };
  TunerRecord &kept = service<Report>().tuners[{record.place, record.subject, record.size}];
  if (progressOf(record) >= progressOf(kept))
    kept = std::move(record);
}

} // namespace penumbra::runtime
