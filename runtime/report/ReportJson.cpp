#include "runtime/report/ReportText.h"

#include <nlohmann/json.hpp>

namespace penumbra::runtime {
namespace {

using Json = nlohmann::ordered_json;

constexpr int reportVersion = 1;

/// These two call `visit(key, member)` for the members that have a key of their own.
template <typename Visit>
void forEachField(HaloRecord &record, Visit visit) {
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
  visit("least_seconds", record.leastSeconds);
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

template <typename Visit>
void forEachField(NestRecord &nest, Visit visit) {
  visit("file", nest.file);
  visit("line", nest.line);
  visit("end_line", nest.endLine);
  visit("calls", nest.calls);
  visit("divided_calls", nest.dividedCalls);
  visit("tiled_calls", nest.tiledCalls);
  visit("seconds", nest.seconds);
  visit("least_seconds", nest.leastSeconds);
  visit("most_seconds", nest.mostSeconds);
  visit("undivided_seconds", nest.undividedSeconds);
  visit("obstacle", nest.obstacle);
  visit("bytes", nest.bytes);
}

Json toJson(const std::vector<TrialRecord> &trials) {
  Json list = Json::array();
  for (const TrialRecord &trial : trials)
    list.push_back(
        {{"name", trial.name}, {"calls", trial.calls}, {"seconds_per_call", trial.seconds}});
  return list;
}

Json toJson(const HaloRecords &records) {
  Json list = Json::array();
  for (HaloRecord record : records) {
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
  for (const ChainRecord &chain : chains)
    list.push_back({{"file", chain.file},
                    {"line", chain.line},
                    {"way", chain.way},
                    {"calls", chain.calls},
                    {"tuning", chain.tuning},
                    {"tried", toJson(chain.tried)}});
  return list;
}

Json toJson(const NestRecords &nests) {
  Json list = Json::array();
  for (NestRecord nest : nests) {
    Json &entry = list.emplace_back();
    forEachField(nest, [&](const char *key, const auto &value) { entry[key] = value; });
    entry["tile"] = {
        {"rows", nest.tileRows}, {"columns", nest.tileColumns}, {"steps", nest.tileSteps}};
  }
  return list;
}

Json toJson(const std::vector<TunerRecord> &tuners) {
  Json list = Json::array();
  for (const TunerRecord &tuner : tuners)
    list.push_back({{"place", tuner.place},
                    {"subject", tuner.subject},
                    {"size", tuner.size},
                    {"tuning", tuner.tuning},
                    {"choice", tuner.choice},
                    {"tried", toJson(tuner.tried)}});
  return list;
}

Json toJson(const std::vector<RankRecord> &ranks) {
  Json list = Json::array();
  for (const RankRecord &rank : ranks)
    list.push_back({{"seconds", rank.seconds},
                    {"divided_seconds", rank.dividedSeconds},
                    {"exchange_seconds", rank.exchangeSeconds},
                    {"waiting_seconds", rank.waitingSeconds}});
  return list;
}

/// A file name need not be UTF-8.
std::string textOf(const Json &json, int indent = -1) {
  return json.dump(indent, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

} // namespace

std::string reportAsJson(const RunSummary &run) {
  Json report = {{"version", reportVersion},     {"ranks", run.ranks},
                 {"hosts", run.hosts},           {"seconds", run.seconds()},
                 {"reflect", toJson(run.halos)}, {"chains", toJson(run.chains)},
                 {"nests", toJson(run.nests)},   {"tuners", toJson(run.tuners)},
                 {"by_rank", toJson(run.byRank)}};
  if (const double seconds = run.byRank.front().otherSeconds(); run.isSerialProgram)
    report["undivided"] = {{"seconds", seconds},
                           {"share", run.shareOf(seconds)},
                           {"nests", toJson(run.costliestUndivided())}};
  return textOf(report, 2) + '\n';
}

std::string validUtf8(const std::string &text) { return Json::parse(textOf(text)); }

std::string encodeRecords(const MergedRecords &records) {
  return textOf({{"reflect", toJson(records.halos)}, {"nests", toJson(records.nests)}});
}

MergedRecords decodeRecords(const std::string &text) {
  const Json lists = Json::parse(text);
  MergedRecords records;
  for (const Json &entry : lists.at("nests")) {
    NestRecord &nest = records.nests.emplace_back();
    forEachField(nest, [&](const char *key, auto &value) { entry.at(key).get_to(value); });
    nest.tileRows = entry.at("tile").at("rows");
    nest.tileColumns = entry.at("tile").at("columns");
    nest.tileSteps = entry.at("tile").at("steps");
  }
  for (const Json &entry : lists.at("reflect")) {
    HaloRecord &record = records.halos.emplace_back();
    forEachField(record, [&](const char *key, auto &value) { entry.at(key).get_to(value); });
    for (const Json &trial : entry.at("tried"))
      record.tried.push_back(
          {trial.at("name"), trial.at("setting"), trial.at("calls"), trial.at("seconds_per_call")});
  }
  return records;
}

} // namespace penumbra::runtime
