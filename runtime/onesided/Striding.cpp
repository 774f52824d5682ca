#include "runtime/onesided/Striding.h"

namespace penumbra::runtime {
namespace {

/// From this size on, a run takes about as long to move as its call takes to make.
constexpr Index leastBytesForOwnCall = 4096;
constexpr Index mostBytesFetchedPerByteUsed = 8;

/// Takes `count` iterations off the innermost loop, which they divide.
Loop splitInnermost(std::vector<Loop> &loops, Index count) {
  const Loop whole = loops.back();
  loops.pop_back();
  if (whole.count > count)
    loops.push_back({whole.count / count, whole.stride * count});
  return {count, whole.stride};
}

Index runLengthOf(const Region &region) { return runsOf({region, region}).length; }

} // namespace

std::optional<Piece> pairUp(const Region &source, const Region &target) {
  std::vector<Loop> from = source.merged().loops, to = target.merged().loops;
  Piece piece{{source.offset, {}}, {target.offset, {}}};
  while (!from.empty() && !to.empty()) {
    const Index count = std::min(from.back().count, to.back().count);
    if (from.back().count % count != 0 || to.back().count % count != 0)
      return std::nullopt;
    piece.source.loops.insert(piece.source.loops.begin(), splitInnermost(from, count));
    piece.target.loops.insert(piece.target.loops.begin(), splitInnermost(to, count));
  }
  return piece;
}

Runs runsOf(const Piece &piece) {
  Runs runs{1, piece.merged()};
  std::vector<Loop> &from = runs.starts.source.loops, &to = runs.starts.target.loops;
  if (!from.empty() && from.back().stride == 1 && to.back().stride == 1) {
    runs.length = from.back().count;
    from.pop_back();
    to.pop_back();
  }
  return runs;
}

std::optional<Line> takeLongestLoop(Piece &piece) {
  std::vector<Loop> &from = piece.source.loops, &to = piece.target.loops;
  std::optional<std::size_t> best;
  for (std::size_t i = 0; i < from.size();
       ++i) // of equals the inner one, which is nearer in memory
    if (from[i].stride > 0 && to[i].stride > 0 && (!best || from[i].count >= from[*best].count))
      best = i;
  if (!best)
    return std::nullopt;
  const Line line{from[*best], to[*best]};
  from.erase(from.begin() + static_cast<std::ptrdiff_t>(*best));
  to.erase(to.begin() + static_cast<std::ptrdiff_t>(*best));
  return line;
}

Striding chooseStriding(const Region &local, const Region &remote, Index elementSize) {
  const std::optional<Piece> piece = pairUp(local, remote);
  if (!piece)
    return Striding::Packed;
  const Index run = runsOf(*piece).length;
  if (run == remote.size() || run * elementSize >= leastBytesForOwnCall)
    return Striding::Runs;
  return runLengthOf(remote) > run ? Striding::Packed : Striding::Strided;
}

bool isWorthFetchingWhole(const Region &remote, Index elementSize) {
  return !remote.isContiguous() && runLengthOf(remote) * elementSize < leastBytesForOwnCall &&
         remote.hull().size() <= mostBytesFetchedPerByteUsed * remote.size();
}

} // namespace penumbra::runtime
