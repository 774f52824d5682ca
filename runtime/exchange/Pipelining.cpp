#include "runtime/exchange/Pipelining.h"

namespace penumbra::runtime {

Index BlockCountTuning::blocksPerRank(int candidate) {
  // More blocks fill the pipeline sooner, but make shorter loops and more messages.
  constexpr std::array<Index, candidateCount> counts{8, 4, 24};
  return counts[candidate];
}

int BlockCountTuning::beginSweep() {
  if (std::exchange(hasRun, true) && !tuning) {
    TuningQuestion question{describe(site), "pipeline", size, {}};
    for (int candidate = 0; candidate < candidateCount; ++candidate)
      question.candidates.push_back(fmt::format("{} blocks a rank", blocksPerRank(candidate)));
    const Tuner::Pace pace{/*warmUpCalls=*/0,       /*screeningCalls=*/1,
                           /*finalBursts=*/2,       /*burstCalls=*/1,
                           /*untimedBurstCalls=*/0, /*mayJudgeByPeriod=*/false};
    tuning = std::make_unique<Tuning>(std::move(question), pace, members);
  }
  const std::optional<int> choice = tuning ? tuning->tuner().choice() : 0;
  const int candidate = choice ? *choice : tuning->beginCall(site, seconds);
  began = now();
  return candidate;
}

void BlockCountTuning::endSweep() { seconds += now() - began; }

std::unique_ptr<Schedule> oneWaySchedule(const Site *site, NodeSet members, Traffic traffic) {
  const Choice packed{
      methodNamed("pack"), methodNamed("pack"), {Option::InPlace, Option::OneMessage}};
  return std::make_unique<Schedule>(
      site, Schedule::Description{std::move(members),
                                  {packed},
                                  [traffic = std::move(traffic)](bool) { return traffic; },
                                  {},
                                  false,
                                  nullptr});
}

} // namespace penumbra::runtime
