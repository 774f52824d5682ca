#include "runtime/report/Report.h"

#include "runtime/base/Mpi.h"
#include "runtime/base/Settings.h"
#include "runtime/base/World.h"
#include "runtime/report/ReportText.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <algorithm>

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

/// Leaves the whole file or none.
void writeFile(const fs::path &file, const std::string &text) {
  const fs::path draft = fmt::format("{}.{}", file.string(), getpid());
  std::ofstream stream(draft);
  stream << text;
  stream.close();
  if (stream && std::rename(draft.c_str(), file.c_str()) == 0)
    return;
  const int cause = errno;
  std::remove(draft.c_str());
  fail(nullptr, "XMP_REPORT: cannot write '{}': {}", file.string(), std::strerror(cause));
}

HaloRecords receiveRecords(int rank, MPI_Comm communicator) {
  MPI_Status status;
  MPI_Probe(rank, 0, communicator, &status);
  int length = 0;
  MPI_Get_count(&status, MPI_CHAR, &length);
  std::string text(length, '\0');
  MPI_Recv(text.data(), length, MPI_CHAR, rank, 0, communicator, MPI_STATUS_IGNORE);
  return decodeRecords(text);
}

/// Merges along a binomial tree, so that no rank holds more than two lists. Complete on rank 0.
HaloRecords mergeOverRanks(HaloRecords records, MPI_Comm communicator) {
  const int rank = world().rank;
  for (int distance = 1; distance < world().size; distance *= 2) {
    if ((rank & distance) != 0) {
      const std::string text = encodeRecords(records);
      MPI_Send(text.data(), static_cast<int>(text.size()), MPI_CHAR, rank - distance, 0,
               communicator);
      break;
    }
    if (rank + distance < world().size) {
      const HaloRecords more = receiveRecords(rank + distance, communicator);
      records.insert(records.end(), more.begin(), more.end());
      records = mergedByDirective(std::move(records), &HaloRecord::addRank);
    }
  }
  return records;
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
  const RunSummary run{world().size, world().hostCount,
                       mergeOverRanks(std::move(own), communicator), std::move(chains), std::move(nests)};
  if (world().rank != 0)
    return;
  if (file.empty())
    std::fputs(reportAsTable(run).c_str(), stderr);
  else
    writeFile(file, reportAsJson(run));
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
