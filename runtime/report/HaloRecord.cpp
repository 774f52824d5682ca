#include "runtime/report/HaloRecord.h"

#include <algorithm>
#include <tuple>

namespace penumbra::runtime {
namespace {

void addCommonParts(HaloRecord &total, const HaloRecord &other) {
  if (other.describedCalls > total.describedCalls) {
    total.method = other.method;
    total.setting = other.setting;
    total.tuning = other.tuning;
    total.tried = other.tried;
    total.describedCalls = other.describedCalls;
    if (!other.methodBetweenHosts.empty())
      total.methodBetweenHosts = other.methodBetweenHosts;
  }
  if (total.methodBetweenHosts.empty())
    total.methodBetweenHosts = other.methodBetweenHosts;
  total.messages += other.messages;
  total.bytes += other.bytes;
  total.bytesBetweenHosts += other.bytesBetweenHosts;
  total.device.add(other.device);
  total.threads = std::max(total.threads, other.threads);
}

auto identityOf(const HaloRecord &record) {
  return std::tie(record.file, record.line, record.directive, record.arrays);
}

} // namespace

void DeviceRecord::add(const DeviceRecord &other) {
  launches += other.launches;
  transfers += other.transfers;
  bytesToHost += other.bytesToHost;
  bytesToDevice += other.bytesToDevice;
}

void HaloRecord::addSchedule(const HaloRecord &other) {
  addCommonParts(*this, other);
  calls += other.calls;
  schedules += other.schedules;
  seconds += other.seconds;
}

void HaloRecord::addRank(const HaloRecord &other) {
  addCommonParts(*this, other);
  calls = std::max(calls, other.calls);
  schedules = std::max(schedules, other.schedules);
  seconds = std::max(seconds, other.seconds);
  leastSeconds = std::min(leastSeconds, other.leastSeconds);
}

HaloRecords mergedByDirective(HaloRecords records, void (HaloRecord::*add)(const HaloRecord &)) {
  std::sort(records.begin(), records.end(),
            [](const HaloRecord &a, const HaloRecord &b) { return identityOf(a) < identityOf(b); });
  HaloRecords merged;
  for (HaloRecord &record : records)
    if (!merged.empty() && identityOf(merged.back()) == identityOf(record))
      (merged.back().*add)(record);
    else
      merged.push_back(std::move(record));
  return merged;
}

} // namespace penumbra::runtime
