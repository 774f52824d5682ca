#include "runtime/serial/Pipeline.h"

#include "runtime/base/World.h"

namespace penumbra::runtime::serial {
namespace {

struct Cut {
  /// More blocks fill the pipeline sooner, but make shorter loops and more messages.
  Index blocksPerRank;
  bool inSmallTiles;
};

constexpr std::array<Cut, 4> cuts{{{4, true}, {8, false}, {8, true}, {24, false}}};
constexpr Index smallTileSide = 8;

std::unique_ptr<Messages> messagesIfAny(const Site *site, const Transfers &transfers) {
  return transfers.sends.empty() && transfers.receives.empty()
             ? nullptr
             : std::make_unique<Messages>(site, transfers);
}

std::unique_ptr<Tuning> tuningOf(const Site *site, const Footprint &footprint) {
  const auto &counts = footprint.counts;
  TuningQuestion question{describe(site),
                          "pipeline",
                          fmt::format("{} by {} by {}", counts[0], counts[1], counts[2]),
                          {}};
  for (const auto &[blocksPerRank, inSmallTiles] : cuts)
    question.candidates.push_back(
        fmt::format("{} blocks a rank{}", blocksPerRank, inSmallTiles ? ", in small tiles" : ""));
  const Tuner::Pace pace{/*warmUpCalls=*/0,       /*screeningCalls=*/1,
                         /*finalBursts=*/2,       /*burstCalls=*/1,
                         /*untimedBurstCalls=*/0, /*mayJudgeByPeriod=*/false};
  return std::make_unique<Tuning>(std::move(question), pace, world().entire);
}

} // namespace

PipelineBlock::PipelineBlock(const Site *site, const Footprint &footprint, const Division &division,
                             Interval ordinals)
    : ordinals(ordinals) {
  const Transfers transfers = planBlock(footprint, division, ordinals, world().rank);
  before = messagesIfAny(site, {{}, transfers.receives});
  after = messagesIfAny(site, {transfers.sends, {}});
}

void Pipeline::run(const Site *site, const Footprint &footprint, const Division &division,
                   const Objects &objects, const RunBlock &runBlock) {
  // Many plans serve only one call.
  if (++calls == 2)
    tuning = tuningOf(site, footprint);
  const std::optional<int> choice = tuning ? tuning->tuner().choice() : 0;
  const auto [blocksPerRank, inSmallTiles] =
      cuts[choice ? *choice : tuning->beginCall(site, seconds)];
  std::vector<PipelineBlock> &blocks = blocksByCount[blocksPerRank];
  const Index columns = footprint.counts[1],
              length = ceilDiv(columns, blocksPerRank * world().size);
  for (Index first = blocks.empty() ? 0 : columns; first < columns; first += length)
    blocks.emplace_back(site, footprint, division,
                        Interval{first, std::min(first + length, columns)});

  const double began = now();
  for (const auto &[ordinals, before, after] : blocks) {
    if (before)
      before->run(objects);
    runBlock(ordinals, inSmallTiles);
    if (after)
      after->run(objects);
  }
  seconds += now() - began;
}

void runInSmallTiles(const xmprt_kernel &kernel, const void *arguments, const xmprt_range *box) {
  std::array<xmprt_range, XMPRT_AXES> tile{};
  std::copy_n(box, kernel.loop_count, tile.begin());
  const Index rows = xmprt_length(box[0]), columns = xmprt_length(box[1]);
  for (Index row = 0; row < rows; row += smallTileSide) {
    tile[0] = xmprt_slice_of(box[0], row, std::min(row + smallTileSide, rows));
    for (Index column = 0; column < columns; column += smallTileSide) {
      tile[1] = xmprt_slice_of(box[1], column, std::min(column + smallTileSide, columns));
      kernel.run(arguments, tile.data());
    }
  }
}

} // namespace penumbra::runtime::serial
