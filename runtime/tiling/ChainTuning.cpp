#include "runtime/tiling/ChainTuning.h"

#include "runtime/base/Settings.h"
#include "runtime/base/World.h"

#include <algorithm>
#include <cctype>

namespace penumbra::runtime {
namespace {

constexpr Index kibibyte = 1024, mebibyte = 1024 * kibibyte;

/// A core's own cache, and two shares of the last level. The favourite comes first.
constexpr std::array<Index, 3> cacheSizes{2 * mebibyte, 384 * kibibyte, 8 * mebibyte};
/// By a node's share of one array: where tiles are worth trying, and where they are the favourite.
constexpr Index leastBytesToTile = 512 * kibibyte, leastBytesToFavourTiles = 8 * mebibyte;
/// A chain is left as written until it has swept this much, so that a short run pays for no trial.
constexpr Index bytesBeforeTrials = 256 * mebibyte;
constexpr Index mostWarmUpRuns = 4096;
constexpr Index leastColumns = 8;

std::vector<Way> waysFor(const ChainSettings &settings, Index bytesPerNode, bool mayTile,
                         bool mayOverlap) {
  std::vector<Way> tilings = {{0, settings.height.value_or(0)}};
  if (!settings.height && mayTile && bytesPerNode >= leastBytesToTile)
    for (const Index bytes : cacheSizes)
      tilings.push_back({bytes});
  if (tilings.size() > 1 && bytesPerNode >= leastBytesToFavourTiles)
    std::swap(tilings[0], tilings[1]);

  std::vector<Way> ways = tilings;
  for (Way &way : ways)
    way.overlaps = mayOverlap && settings.overlaps.value_or(false);
  for (std::size_t k = 0; mayOverlap && !settings.overlaps && k < tilings.size() && k < 2; ++k)
    ways.push_back({tilings[k].cacheBytes, tilings[k].height, true});
  return ways;
}

/// Long runs are steady, and each trial of a slow way costs much.
Tuner::Pace paceFor(Index bytesPerNode) {
  Tuner::Pace pace;
  if (bytesPerNode >= leastBytesToFavourTiles)
    return {/*warmUpCalls=*/2, /*screeningCalls=*/1, /*finalBursts=*/2, /*burstCalls=*/1,
            /*untimedBurstCalls=*/0};
  pace.warmUpCalls = static_cast<int>(
      std::min(bytesBeforeTrials / std::max<Index>(bytesPerNode, 1), mostWarmUpRuns));
  return pace;
}

} // namespace

ChainSettings ChainSettings::fromEnvironment() {
  ChainSettings settings;
  if (const std::optional<std::string> tile = textSetting("XMP_TILE")) {
    if (std::isdigit(static_cast<unsigned char>(tile->front())) != 0)
      settings.height = parseInteger("XMP_TILE", *tile, 1, INT32_MAX);
    else if (parseChoice("XMP_TILE", *tile, {"auto", "off", "a number of rows"}) != 0)
      settings.height = 0;
  }
  settings.overlaps = choiceSetting<std::optional<bool>>(
                          "XMP_OVERLAP", {{"auto", std::nullopt}, {"on", true}, {"off", false}})
                          .value_or(std::nullopt);
  return settings;
}

std::string Way::name() const {
  const std::string tiles = cacheBytes > 0 ? fmt::format("tiles of {} KiB", cacheBytes / kibibyte)
                            : height > 0   ? fmt::format("tiles of {} rows", height)
                                           : "";
  if (tiles.empty())
    return overlaps ? "overlap" : "off";
  return overlaps ? tiles + " with overlap" : tiles;
}

// Where even the thinnest slab is too large, as in three dimensions, it is cut into strips.
Tiling Way::tilingFor(const ChainSize &size) const {
  Tiling tiling{height, farAway, overlaps};
  if (cacheBytes == 0)
    return tiling;
  const Index rowBytes = std::max<Index>(size.bytesPerRow, 1);
  const Index leastRows = size.threads > 1 ? 2 * size.threads : 1;
  tiling.height = std::max(cacheBytes / rowBytes - size.reach, leastRows);
  const Index strips = ceilDiv((tiling.height + size.reach) * rowBytes, cacheBytes);
  if (strips > 1 && size.columns > leastColumns)
    tiling.width = std::max(ceilDiv(size.columns, strips), leastColumns);
  return tiling;
}

ChainTuning::ChainTuning(const ChainSettings &settings, Index bytesPerNode, bool mayTile,
                         bool isCollective)
    : ways(waysFor(settings, bytesPerNode, mayTile,
                   isCollective && (world().size > 1 || settings.overlaps))),
      runsByWay(ways.size()) {
  if (ways.size() == 1)
    chosen = 0;
  else
    tuning = std::make_unique<Tuning>(
        Tuner(static_cast<int>(ways.size()), Tuner::Start::Together, paceFor(bytesPerNode)),
        isCollective ? executingSet() : NodeSet::strided(world().rank, 1));
}

Way ChainTuning::beginRun(const Site *site) {
  const int way = chosen ? *chosen : tuning->beginCall(site, seconds);
  ++runsByWay[way];
  if (!chosen) {
    chosen = tuning->tuner().choice();
    tuning->beginExchange(site);
    began = now();
  }
  return ways[way];
}

void ChainTuning::endRun() {
  if (!chosen)
    seconds += now() - began;
}

ChainRecord ChainTuning::record() const {
  ChainRecord record;
  const auto busiest = std::max_element(runsByWay.begin(), runsByWay.end()) - runsByWay.begin();
  record.way = ways[chosen.value_or(busiest)].name();
  record.tuning = !tuning ? "none" : chosen ? "settled" : "unfinished";
  for (std::size_t k = 0; k < ways.size(); ++k) {
    record.calls += runsByWay[k];
    if (tuning && runsByWay[k] > 0)
      record.tried.push_back(
          {ways[k].name(), "", runsByWay[k], tuning->tuner().agreedSeconds(static_cast<int>(k))});
  }
  return record;
}

} // namespace penumbra::runtime
