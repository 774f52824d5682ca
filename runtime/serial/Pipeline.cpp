#include "runtime/serial/Pipeline.h"

#include "runtime/base/World.h"

namespace penumbra::runtime::serial {
namespace {

constexpr Index smallTileSide = 8;

std::unique_ptr<Messages> messagesIfAny(const Site *site, const Transfers &transfers) {
  return transfers.sends.empty() && transfers.receives.empty()
             ? nullptr
             : std::make_unique<Messages>(site, transfers);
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
  const auto &counts = footprint.counts;
  if (!tuning)
    tuning.emplace(site, fmt::format("{} by {} by {}", counts[0], counts[1], counts[2]),
                   world().entire, /*mayTile=*/true);
  const auto [blocksPerRank, inSmallTiles] = tuning->beginSweep();
  std::vector<PipelineBlock> &blocks = blocksByCount[blocksPerRank];
  const Index columns = footprint.counts[1],
              length = ceilDiv(columns, blocksPerRank * world().size);
  for (Index first = blocks.empty() ? 0 : columns; first < columns; first += length)
    blocks.emplace_back(site, footprint, division,
                        Interval{first, std::min(first + length, columns)});

  for (const auto &[ordinals, before, after] : blocks) {
    if (before)
      before->run(objects);
    runBlock(ordinals, inSmallTiles);
    if (after)
      after->run(objects);
  }
  tuning->endSweep();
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
