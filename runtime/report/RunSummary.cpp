#include "runtime/report/RunSummary.h"

#include <algorithm>

namespace penumbra::runtime {

double RankRecord::otherSeconds() const {
  return std::max(seconds - dividedSeconds - exchangeSeconds, 0.0);
}

double RunSummary::bandwidthShareOf(const NestRecord &nest) const {
  return bytesPerSecond > 0 ? nest.bytesPerSecond() / bytesPerSecond : 0;
}

double RunSummary::imbalanceSeconds() const {
  double most = 0, sum = 0;
  for (const RankRecord &rank : byRank) {
    most = std::max(most, rank.busySeconds());
    sum += rank.busySeconds();
  }
  return most - sum / static_cast<double>(byRank.size());
}

std::vector<NestRecord> RunSummary::costliestUndivided() const {
  constexpr std::size_t mostListed = 5;
  std::vector<NestRecord> costliest;
  std::copy_if(nests.begin(), nests.end(), std::back_inserter(costliest),
               [](const NestRecord &nest) { return nest.undividedSeconds > 0; });
  std::sort(costliest.begin(), costliest.end(),
            [](const auto &a, const auto &b) { return a.undividedSeconds > b.undividedSeconds; });
  costliest.resize(std::min(costliest.size(), mostListed));
  return costliest;
}

} // namespace penumbra::runtime
