#include "runtime/tiling/Ways.h"

#include "runtime/base/Host.h"
#include "runtime/base/Settings.h"
#include "runtime/base/World.h"

#include <algorithm>
#include <bitset>
#include <cctype>
#include <fstream>

namespace penumbra::runtime {
namespace {

constexpr Index kibibyte = 1024, mebibyte = 1024 * kibibyte;
constexpr int usualDepth = 8, mostDepth = 1024;
/// Steps often alternate, as sweeps along x and y do, so even an untiled batch has two.
constexpr int leastStepsToTime = 2;
/// Where tiles are not the favourite, a loop runs as written until it has swept this much of one
/// array, so that a short run pays for no trial.
constexpr Index bytesBeforeTrials = 256 * mebibyte;
constexpr Index mostWarmUpSteps = 4096;

/// A cache of the first processor, and how many processors share it. Linux gives those as a mask.
std::pair<Index, Index> cacheAt(int index) {
  const std::string folder = fmt::format("/sys/devices/system/cpu/cpu0/cache/index{}/", index);
  Index kibibytes = 0, sharers = 0;
  std::string mask;
  std::ifstream(folder + "size") >> kibibytes;
  std::ifstream(folder + "shared_cpu_map") >> mask;
  for (const char digit : mask)
    if (digit != ',')
      sharers +=
          static_cast<Index>(std::bitset<4>(std::stoi(std::string{digit}, nullptr, 16)).count());
  return {kibibytes * kibibyte, std::max<Index>(sharers, 1)};
}

} // namespace

TileSettings TileSettings::fromEnvironment() {
  TileSettings settings;
  if (const std::optional<std::string> tile = textSetting("XMP_TILE")) {
    const std::size_t cross = tile->find_first_of("xX");
    if (std::isdigit(static_cast<unsigned char>(tile->front())) != 0) {
      settings.height = parseInteger("XMP_TILE", tile->substr(0, cross), 1, INT32_MAX);
      if (cross != std::string::npos)
        settings.width = parseInteger("XMP_TILE", tile->substr(cross + 1), 1, INT32_MAX);
    } else if (parseChoice("XMP_TILE", *tile, {"auto", "off", "ROWS", "ROWSxCOLUMNS"}) != 0) {
      settings.height = 0;
    }
  }
  if (const std::optional<Index> depth = integerSetting("XMP_TILE_STEPS", 1, mostDepth))
    settings.depth = static_cast<int>(*depth);
  settings.overlaps = choiceSetting<std::optional<bool>>(
                          "XMP_OVERLAP", {{"auto", std::nullopt}, {"on", true}, {"off", false}})
                          .value_or(std::nullopt);
  return settings;
}

Caches Caches::measure() {
  const Index second = cacheAt(2).first;
  const auto [third, sharers] = cacheAt(3);
  const Index own = second > 0 ? second : mebibyte;
  std::array<Index, 2> bytes{
      own, std::max(own, third / std::min(sharers, static_cast<Index>(hostRanks().size())))};
  MPI_Allreduce(MPI_IN_PLACE, bytes.data(), 2, MPI_INT64_T, MPI_MIN, world().communicator);
  return {bytes[0], bytes[1]};
}

std::string Way::name() const {
  std::string tiles = cacheBytes > 0    ? fmt::format("tiles of {} KiB", cacheBytes / kibibyte)
                      : width < farAway ? fmt::format("tiles of {} by {}", height, width)
                                        : fmt::format("tiles of {} rows", height);
  if (!isTiled())
    return overlaps ? "overlap" : "off";
  tiles += fmt::format(", {} step{} deep", depth, depth == 1 ? "" : "s");
  return overlaps ? tiles + ", with overlap" : tiles;
}

// Where even the thinnest slab is too large, as in three dimensions, it is cut into strips.
Tiling Way::tilingFor(const QueueSize &size) const {
  Tiling tiling{height, width, overlaps};
  if (cacheBytes == 0)
    return tiling;
  const Index rowBytes = std::max<Index>(size.bytesPerRow, 1);
  const Index leastRows = size.threads > 1 ? 2 * size.threads : 1;
  tiling.height = std::max(cacheBytes / rowBytes - size.reach, leastRows);
  const Index strips = ceilDiv((tiling.height + size.reach) * rowBytes, cacheBytes);
  if (strips > 1 && size.columns > size.leastColumns)
    tiling.width = std::max(ceilDiv(size.columns, strips), size.leastColumns);
  return tiling;
}

std::vector<Way> waysFor(const TileSettings &settings, const Caches &caches, Index bytesPerNode,
                         bool mayOverlap) {
  const Way asWritten{leastStepsToTime};
  std::vector<Way> ways;
  if (settings.height) {
    ways = {{settings.depth.value_or(usualDepth), 0, *settings.height, settings.width}};
  } else if (bytesPerNode < caches.own / 2) {
    ways = {asWritten};
  } else {
    const Index small = caches.own * 3 / 4, large = std::max(caches.shared / 3, caches.own);
    for (const auto &[depth, bytes] : {std::pair(usualDepth, large), std::pair(usualDepth, small),
                                       std::pair(2 * usualDepth, large), std::pair(2, small)})
      if (!settings.depth || depth == usualDepth)
        ways.push_back({settings.depth.value_or(depth), bytes});
    ways.insert(bytesPerNode > caches.shared / 2 ? ways.end() : ways.begin(), asWritten);
  }
  for (Way &way : ways)
    way.overlaps = settings.overlaps.value_or(false);
  if (mayOverlap && !settings.overlaps) {
    ways.push_back(ways.front());
    ways.back().overlaps = true;
  }
  return ways;
}

WayTuning::WayTuning(const Site *site, std::vector<Way> candidates, Index bytesPerNode)
    : ways(std::move(candidates)), stepsByWay(ways.size()) {
  if (ways.size() == 1)
    return;
  // Long batches are steady, and each trial of a slow way costs much.
  Tuner::Pace pace{/*warmUpCalls=*/1, /*screeningCalls=*/1, /*finalBursts=*/1, /*burstCalls=*/1,
                   /*untimedBurstCalls=*/0};
  if (ways.front().isAsWritten()) {
    pace = {/*warmUpCalls=*/0, /*screeningCalls=*/2};
    stepsToWarmUp = std::min(bytesBeforeTrials / std::max<Index>(bytesPerNode, 1), mostWarmUpSteps);
  }
  pace.mayJudgeByPeriod = false;
  TuningQuestion question{
      describe(site), "tiles", fmt::format("{} bytes a rank", bytesPerNode), {}};
  for (const Way &way : ways)
    question.candidates.push_back(way.name());
  tuning = std::make_unique<Tuning>(std::move(question), pace, world().entire);
  isSettled = tuning->tuner().choice().has_value();
  current = tuning->tuner().choice().value_or(0);
}

void WayTuning::beginStep(const Site *site, double seconds) {
  if (startsBatch()) {
    secondsPerStep += (seconds - std::exchange(secondsAtBatch, seconds)) / stepsOfBatch;
    isWarm = stepsByWay[0] >= stepsToWarmUp;
    if (isMeasuring()) {
      current = tuning->beginCall(site, secondsPerStep);
      isSettled = tuning->tuner().choice().has_value();
    }
    stepsLeft = stepsOfBatch = way().depth;
  }
  --stepsLeft;
  ++stepsByWay[current];
}

ChainRecord WayTuning::record() const {
  ChainRecord record;
  const auto busiest = std::max_element(stepsByWay.begin(), stepsByWay.end()) - stepsByWay.begin();
  record.way = ways[isSettled ? current : busiest].name();
  record.tuning = tuning ? tuning->state() : "none";
  for (std::size_t k = 0; k < ways.size(); ++k) {
    record.calls += stepsByWay[k];
    if (tuning && stepsByWay[k] > 0)
      record.tried.push_back(
          {ways[k].name(), "", stepsByWay[k], tuning->tuner().agreedSeconds(static_cast<int>(k))});
  }
  return record;
}

} // namespace penumbra::runtime
