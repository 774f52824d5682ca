// The forms that a report takes. Pure.
#pragma once

#include "runtime/report/RunSummary.h"

namespace penumbra::runtime {

std::string reportAsTable(const RunSummary &run);
std::string reportAsJson(const RunSummary &run);
std::string reportAsHtml(const RunSummary &run);

/// Such as "shared+pack", and "40 in tiles of 8 rows, 4 steps deep".
std::string methodsOf(const HaloRecord &record);
std::string tilesOf(const NestRecord &nest);

/// The records that are merged over all ranks.
struct MergedRecords {
  HaloRecords halos;
  NestRecords nests = {};
};

/// For sending records to another rank.
std::string encodeRecords(const MergedRecords &records);
MergedRecords decodeRecords(const std::string &text);

/// Replaces the bytes that are not UTF-8, which a file's name may have.
std::string validUtf8(const std::string &text);

} // namespace penumbra::runtime
