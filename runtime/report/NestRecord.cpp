#include "runtime/report/NestRecord.h"

#include <algorithm>
#include <tuple>

namespace penumbra::runtime {

bool comesBefore(const NestRecord &a, const NestRecord &b) {
  return std::tie(a.file, a.line, a.endLine) < std::tie(b.file, b.line, b.endLine);
}

NestRecords mergedOverRanks(const NestRecords &lower, const NestRecords &higher) {
  NestRecords merged;
  auto other = higher.begin();
  for (NestRecord nest : lower) {
    while (other != higher.end() && comesBefore(*other, nest))
      merged.push_back(*other++);
    if (other != higher.end() && !comesBefore(nest, *other)) {
      nest.leastSeconds = std::min(nest.leastSeconds, other->leastSeconds);
      nest.mostSeconds = std::max(nest.mostSeconds, other->mostSeconds);
      ++other;
    }
    merged.push_back(std::move(nest));
  }
  merged.insert(merged.end(), other, higher.end());
  return merged;
}

} // namespace penumbra::runtime
