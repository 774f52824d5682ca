#include "runtime/report/ReportText.h"

#include <nlohmann/json.hpp>

namespace penumbra::runtime {
namespace {

using Json = nlohmann::ordered_json;

constexpr int reportVersion = 1;

/// Calls `visit(key, member)` for each member that is a plain value.
template <typename Record, typename Visit>
void forEachField(Record &record, Visit visit) {
  visit("file", record.file);
  visit("line", record.line);
  visit("directive", record.directive);
  visit("arrays", record.arrays);
  visit("method", record.method);
  visit("method_between_hosts", record.methodBetweenHosts);
  visit("calls", record.calls);
  visit("bytes", record.bytes);
  visit("bytes_between_hosts", record.bytesBetweenHosts);
  visit("messages", record.messages);
  visit("seconds", record.seconds);
  visit("threads", record.threads);
  visit("schedules", record.schedules);
  visit("described_calls", record.describedCalls);
  visit("setting", record.setting);
  visit("tuning", record.tuning);
  visit("device_launches", record.device.launches);
  visit("device_transfers", record.device.transfers);
  visit("bytes_from_device", record.device.bytesToHost);
  visit("bytes_to_device", record.device.bytesToDevice);
}

Json toJson(const HaloRecords &records) {
  Json list = Json::array();
  for (const HaloRecord &record : records) {
    Json &entry = list.emplace_back();
    forEachField(record, [&](const char *key, const auto &value) { entry[key] = value; });
    Json &tried = entry["tried"] = Json::array();
    for (const TrialRecord &trial : record.tried)
      tried.push_back({{"name", trial.name},
                       {"setting", trial.setting},
                       {"calls", trial.calls},
                       {"seconds_per_call", trial.seconds}});
  }
  return list;
}

Json toJson(const std::vector<ChainRecord> &chains) {
  Json list = Json::array();
  for (const ChainRecord &chain : chains) {
    Json tried = Json::array();
    for (const TrialRecord &trial : chain.tried)
      tried.push_back(
          {{"name", trial.name}, {"calls", trial.calls}, {"seconds_per_call", trial.seconds}});
    list.push_back({{"file", chain.file},
                    {"line", chain.line},
                    {"way", chain.way},
                    {"calls", chain.calls},
                    {"tuning", chain.tuning},
                    {"tried", tried}});
  }
  return list;
}

Json toJson(const std::vector<NestRecord> &nests) {
  Json list = Json::array();
  for (const NestRecord &nest : nests)
    list.push_back(
        {{"file", nest.file},
         {"line", nest.line},
         {"end_line", nest.endLine},
         {"calls", nest.calls},
         {"divided_calls", nest.dividedCalls},
         {"tiled_calls", nest.tiledCalls},
         {"seconds", nest.seconds},
         {"undivided_seconds", nest.undividedSeconds},
         {"obstacle", nest.obstacle},
         {"bytes", nest.bytes},
         {"tile",
          {{"rows", nest.tileRows}, {"columns", nest.tileColumns}, {"steps", nest.tileSteps}}}});
  return list;
}

} // namespace

std::string reportAsJson(const RunSummary &run) {
  const Json report = {{"version", reportVersion},     {"ranks", run.ranks},
                       {"hosts", run.hosts},           {"reflect", toJson(run.halos)},
                       {"chains", toJson(run.chains)}, {"nests", toJson(run.nests)}};
  // A file name need not be UTF-8.
  return report.dump(2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) + '\n';
}

std::string encodeRecords(const HaloRecords &records) {
  return toJson(records).dump(-1, ' ', false, Json::error_handler_t::replace);
}

HaloRecords decodeRecords(const std::string &text) {
  HaloRecords records;
  for (const Json &entry : Json::parse(text)) {
    HaloRecord &record = records.emplace_back();
    forEachField(record, [&](const char *key, auto &value) { entry.at(key).get_to(value); });
    for (const Json &trial : entry.at("tried"))
      record.tried.push_back(
          {trial.at("name"), trial.at("setting"), trial.at("calls"), trial.at("seconds_per_call")});
  }
  return records;
}

} // namespace penumbra::runtime
