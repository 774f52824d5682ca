#include "runtime/exchange/Pipelining.h"

namespace penumbra::runtime {

PipelineTuning::PipelineTuning(const Site *site, std::string size, NodeSet members, bool mayTile)
    : site(site), size(std::move(size)), members(std::move(members)),
      cuts{{8, false}, {4, mayTile}, {24, false}} {
  if (mayTile)
    std::swap(cuts[0], cuts[1]);
}

PipelineCut PipelineTuning::beginSweep() {
  if (std::exchange(hasRun, true) && !tuning) {
    TuningQuestion question{describe(site), "pipeline", size, {}};
    for (const auto &[blocksPerRank, inSmallTiles] : cuts)
      question.candidates.push_back(
          fmt::format("{} blocks a rank{}", blocksPerRank, inSmallTiles ? ", in small tiles" : ""));
    const Tuner::Pace pace{/*warmUpCalls=*/0,       /*screeningCalls=*/1,
                           /*finalBursts=*/2,       /*burstCalls=*/1,
                           /*untimedBurstCalls=*/0, /*mayJudgeByPeriod=*/false};
    tuning = std::make_unique<Tuning>(std::move(question), pace, members);
  }
  const std::optional<int> choice = tuning ? tuning->tuner().choice() : 0;
  const int candidate = choice ? *choice : tuning->beginCall(site, seconds);
  began = now();
  return cuts[candidate];
}

void PipelineTuning::endSweep() { seconds += now() - began; }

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
