#include "runtime/mapping/Region.h"

namespace penumbra::runtime {
namespace {

bool continues(Loop outer, Loop inner) { return outer.stride == inner.count * inner.stride; }

Loop fused(Loop outer, Loop inner) { return {outer.count * inner.count, inner.stride}; }

std::vector<Region> sideOf(const Pieces &pieces, Region Piece::*side) {
  std::vector<Region> regions;
  regions.reserve(pieces.size());
  for (const Piece &piece : pieces)
    regions.push_back(piece.*side);
  return regions;
}

} // namespace

Index Region::size() const {
  Index result = 1;
  for (const Loop loop : loops)
    result *= loop.count;
  return result;
}

Index Region::operator[](Index k) const {
  Index element = offset;
  for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
    element += k % loop->count * loop->stride;
    k /= loop->count;
  }
  return element;
}

Index Region::countBelow(Index limit) const {
  Index rest = limit - offset, count = 0;
  if (rest <= 0)
    return 0;
  for (const Loop loop : loops) {
    const Index passed = std::min(rest / loop.stride, loop.count - 1);
    count = count * loop.count + passed;
    rest -= passed * loop.stride;
  }
  return count + (rest > 0 ? 1 : 0);
}

bool Region::isContiguous() const {
  Index covered = 1;
  for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
    if (loop->count > 1 && loop->stride != covered)
      return false;
    covered *= loop->count;
  }
  return true;
}

Interval Region::hull() const {
  if (size() == 0)
    return {};
  Interval result{offset, offset + 1};
  for (const Loop loop : loops)
    (loop.stride < 0 ? result.begin : result.end) += (loop.count - 1) * loop.stride;
  return result;
}

Region Region::merged() const { return Piece{*this, *this}.merged().source; }

Region Region::packedAt(Index start) const {
  Region result{start, loops};
  Index stride = 1;
  for (auto loop = result.loops.rbegin(); loop != result.loops.rend(); ++loop) {
    loop->stride = stride;
    stride *= loop->count;
  }
  return result;
}

Piece Piece::merged() const {
  Piece result{{source.offset, {}}, {target.offset, {}}};
  std::vector<Loop> &from = result.source.loops, &to = result.target.loops;
  for (std::size_t i = 0; i < source.loops.size(); ++i) {
    if (source.loops[i].count == 1)
      continue;
    if (!from.empty() && continues(from.back(), source.loops[i]) &&
        continues(to.back(), target.loops[i])) {
      from.back() = fused(from.back(), source.loops[i]);
      to.back() = fused(to.back(), target.loops[i]);
    } else {
      from.push_back(source.loops[i]);
      to.push_back(target.loops[i]);
    }
  }
  return result;
}

Index elementCount(const Pieces &pieces) {
  Index count = 0;
  for (const Piece &piece : pieces)
    count += piece.source.size();
  return count;
}

std::vector<Region> sourcesOf(const Pieces &pieces) { return sideOf(pieces, &Piece::source); }

std::vector<Region> targetsOf(const Pieces &pieces) { return sideOf(pieces, &Piece::target); }

Pieces withPacked(Region Piece::*end, Pieces pieces) {
  Index packed = 0;
  for (Piece &piece : pieces) {
    piece.*end = (piece.*end).packedAt(packed);
    packed += (piece.*end).size();
  }
  return pieces;
}

Pieces intoBuffer(Pieces pieces, bool fills) {
  if (!fills)
    return withPacked(&Piece::target, std::move(pieces));
  return {{{pieces.front().source.offset, {}}, {}}};
}

Pieces outOfBuffer(Pieces pieces, bool fills) {
  if (!fills)
    return withPacked(&Piece::source, std::move(pieces));
  for (Piece &piece : pieces)
    piece.source.offset = 0;
  return pieces;
}

bool isContiguous(const std::vector<Region> &regions) {
  Index next = regions.empty() ? 0 : regions.front().offset;
  for (const Region &region : regions) {
    if (region.offset != next || !region.isContiguous())
      return false;
    next += region.size();
  }
  return true;
}

} // namespace penumbra::runtime
