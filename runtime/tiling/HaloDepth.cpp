#include "runtime/tiling/HaloDepth.h"

#include "runtime/base/Settings.h"
#include "runtime/base/World.h"
#include "runtime/tiling/Queue.h"

namespace penumbra::runtime {
namespace {

constexpr std::array<int, 3> depths{1, 4, 12};
constexpr int mostDepth = 64, callsInBatch = 48;

} // namespace

HaloDepth::HaloDepth() {
  if (textSetting("XMP_HALO_DEPTH").value_or("auto") != "auto")
    forced = integerSetting("XMP_HALO_DEPTH", 1, mostDepth);
}

void HaloDepth::noteLatency(const Site *site, Index bytes) {
  if (tuning || forced)
    return;
  TuningQuestion question{describe(site), "halo depth", fmt::format("{} bytes", bytes), {}};
  for (const int depth : depths)
    question.candidates.push_back(fmt::format("depth {}", depth));
  // A depth's first batches make its plans and tune their messages.
  const Tuner::Pace pace{/*warmUpCalls=*/2,       /*screeningCalls=*/8,
                         /*finalBursts=*/2,       /*burstCalls=*/4,
                         /*untimedBurstCalls=*/1, /*mayJudgeByPeriod=*/false};
  tuning = std::make_unique<Tuning>(std::move(question), pace, world().entire);
}

int HaloDepth::forCall(const Site *site) {
  if (!tuning)
    return forced.value_or(1);
  if (const std::optional<int> choice = tuning->tuner().choice())
    return depths[*choice];
  if (--callsLeft < 0) {
    runQueue();
    candidate = tuning->beginCall(site, now());
    callsLeft = callsInBatch - 1;
  }
  return depths[candidate];
}

} // namespace penumbra::runtime
