#include "runtime/copy/Nest.h"

namespace penumbra::runtime {
namespace {

/// The iterations of one outer loop that a part takes.
struct Share {
  const Sweep *loop = nullptr;
  Interval iterations;
};

Interval shareOf(Index count, int part, int partCount) {
  const auto boundary = [&](Index p) {
    return count / partCount * p + std::min(p, count % partCount);
  };
  return {boundary(part), boundary(part + 1)};
}

void sweep(const Nest &nest, std::size_t level, char *target, const char *source, const Tile &tile,
           const Share &share) {
  if (level == nest.outer.size()) {
    nest.kernel(target, source, tile);
    return;
  }
  const Sweep &loop = nest.outer[level];
  const Interval iterations = &loop == share.loop ? share.iterations : Interval{0, loop.count};
  for (Index i = iterations.begin; i < iterations.end; ++i)
    sweep(nest, level + 1, target + i * loop.targetStride, source + i * loop.sourceStride, tile,
          share);
}

/// The outermost loop that divides evenly enough, or else the longest.
const Sweep *loopToDivide(const Nest &nest, const Sweep &cell, int partCount) {
  const Sweep *best = nullptr;
  const auto consider = [&](const Sweep &loop) {
    if (!best || (best->count < Index{8} * partCount && loop.count > best->count))
      best = &loop;
  };
  for (const Sweep &loop : nest.outer)
    consider(loop);
  consider(nest.tile.rows);
  consider(nest.tile.columns);
  if (nest.cellsDivide)
    consider(cell);
  return best;
}

} // namespace

std::vector<Sweep> Nest::loopsOutward() const {
  std::vector<Sweep> loops;
  for (const Sweep &loop : {tile.columns, tile.rows})
    if (loop.count > 1)
      loops.push_back(loop);
  loops.insert(loops.end(), outer.rbegin(), outer.rend());
  return loops;
}

void Nest::runPart(char *target, const char *source, int part, int partCount) const {
  target += targetOffset;
  source += sourceOffset;
  if (partCount == 1) {
    sweep(*this, 0, target, source, tile, {});
    return;
  }

  const Sweep cell{tile.cellBytes, 1, 1};
  const Sweep *divided = loopToDivide(*this, cell, partCount);
  const Interval iterations = shareOf(divided->count, part, partCount);
  Tile mine = tile;
  Index *narrowed = divided == &tile.rows      ? &mine.rows.count
                    : divided == &tile.columns ? &mine.columns.count
                    : divided == &cell         ? &mine.cellBytes
                                               : nullptr;
  if (narrowed) {
    *narrowed = iterations.size();
    target += iterations.begin * divided->targetStride;
    source += iterations.begin * divided->sourceStride;
  }
  sweep(*this, 0, target, source, mine, {divided, iterations});
}

} // namespace penumbra::runtime
