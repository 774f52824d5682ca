// The forms that a report takes. Pure.
#pragma once

#include "runtime/report/ChainRecord.h"
#include "runtime/report/NestRecord.h"

namespace penumbra::runtime {

struct RunSummary {
  int ranks = 1;
  int hosts = 1;
  HaloRecords halos;
  std::vector<ChainRecord> chains = {};
  std::vector<NestRecord> nests = {};
};

std::string reportAsTable(const RunSummary &run);
std::string reportAsJson(const RunSummary &run);

/// For sending records to another rank.
std::string encodeRecords(const HaloRecords &records);
HaloRecords decodeRecords(const std::string &text);

} // namespace penumbra::runtime
