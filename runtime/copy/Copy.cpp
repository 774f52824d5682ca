#include "runtime/copy/Copy.h"

#include "runtime/copy/ElementTypes.h"
#include "runtime/copy/Kernels.h"

#include <cstdlib>

namespace penumbra::runtime {
namespace {

using Kind = ElementOperation::Kind;

/// The loops in bytes, ordered so that the target is written forwards. The order is free, because
/// a region's targets are distinct and are not read as sources.
std::vector<Sweep> orderedSweeps(const Region &source, const Region &target,
                                 ElementOperation operation, Nest &nest) {
  std::vector<Sweep> sweeps;
  for (std::size_t i = 0; i < source.loops.size(); ++i) {
    Sweep sweep{source.loops[i].count, target.loops[i].stride * operation.targetSize,
                source.loops[i].stride * operation.sourceSize};
    if (sweep.targetStride < 0) {
      nest.targetOffset += (sweep.count - 1) * sweep.targetStride;
      nest.sourceOffset += (sweep.count - 1) * sweep.sourceStride;
      sweep = {sweep.count, -sweep.targetStride, -sweep.sourceStride};
    }
    if (sweep.count > 1)
      sweeps.push_back(sweep);
  }
  std::sort(sweeps.begin(), sweeps.end(),
            [](const Sweep &a, const Sweep &b) { return a.targetStride > b.targetStride; });
  return sweeps;
}

std::vector<Sweep> fused(const std::vector<Sweep> &sweeps) {
  std::vector<Sweep> result;
  for (const Sweep &inner : sweeps) {
    if (!result.empty() && result.back().targetStride == inner.count * inner.targetStride &&
        result.back().sourceStride == inner.count * inner.sourceStride)
      result.back() = {result.back().count * inner.count, inner.targetStride, inner.sourceStride};
    else
      result.push_back(inner);
  }
  return result;
}

Sweep takeInnermost(std::vector<Sweep> &sweeps) {
  if (sweeps.empty())
    return {};
  const Sweep innermost = sweeps.back();
  sweeps.pop_back();
  return innermost;
}

/// If the source is dense along another loop than the target, makes that loop the tile's rows.
bool chooseTransposition(Nest &nest) {
  constexpr Index fewestWorthBlocking = 8;
  Tile &tile = nest.tile;
  const auto dense = std::find_if(nest.outer.begin(), nest.outer.end(), [&](const Sweep &sweep) {
    return sweep.sourceStride == tile.cellBytes;
  });
  if (dense == nest.outer.end() || tile.columns.targetStride != tile.cellBytes ||
      std::min(dense->count, tile.columns.count) < fewestWorthBlocking)
    return false;
  nest.kernel = transposeKernel(tile.cellBytes);
  if (!nest.kernel)
    return false;
  tile.rows = *dense;
  nest.outer.erase(dense);
  return true;
}

/// Moves the innermost loops of `nest.outer` into the tile, and chooses its kernel.
void chooseKernel(ElementOperation operation, Nest &nest) {
  Tile &tile = nest.tile;
  tile.cellBytes = operation.targetSize;
  const bool assigns = operation.kind == Kind::Assign;
  if (assigns && !nest.outer.empty() && nest.outer.back().targetStride == tile.cellBytes &&
      nest.outer.back().sourceStride == tile.cellBytes)
    tile.cellBytes *= takeInnermost(nest.outer).count;
  tile.columns = takeInnermost(nest.outer);
  if (assigns && chooseTransposition(nest))
    return;

  tile.rows = takeInnermost(nest.outer);
  nest.cellsDivide = assigns && tile.cellBytes > longestInlineCell;
  if (assigns)
    nest.kernel = assignKernel(tile.cellBytes);
  else if (operation.kind == Kind::Add)
    nest.kernel = addKernel(operation.targetType);
  else
    nest.kernel = convertKernel(operation.sourceType, operation.targetType);
}

} // namespace

ElementOperation ElementOperation::assign(Index size) {
  return {Kind::Assign, XMPRT_OPAQUE, XMPRT_OPAQUE, size, size};
}

ElementOperation ElementOperation::add(xmprt_type type) {
  return {Kind::Add, type, type, sizeOf(type), sizeOf(type)};
}

ElementOperation ElementOperation::convert(xmprt_type from, xmprt_type to) {
  if (from == to)
    return assign(sizeOf(from));
  return {Kind::Convert, from, to, sizeOf(from), sizeOf(to)};
}

Copy Copy::between(const Pieces &pieces, ElementOperation operation) {
  Copy copy;
  for (const Piece &piece : pieces)
    copy.append(piece.source, piece.target, operation);
  return copy;
}

Copy Copy::pack(const Pieces &pieces, ElementOperation operation) {
  return between(withPacked(&Piece::target, pieces), operation);
}

Copy Copy::unpack(const Pieces &pieces, ElementOperation operation) {
  return between(withPacked(&Piece::source, pieces), operation);
}

void Copy::runPart(void *target, const void *source, int part, int partCount) const {
  for (const Nest &nest : nests_)
    nest.runPart(static_cast<char *>(target), static_cast<const char *>(source), part, partCount);
}

void Copy::append(const Region &source, const Region &target, ElementOperation operation) {
  const Index bytes = target.size() * operation.targetSize;
  if (bytes == 0)
    return;
  Nest nest;
  nest.targetOffset = target.offset * operation.targetSize;
  nest.sourceOffset = source.offset * operation.sourceSize;
  nest.outer = fused(orderedSweeps(source, target, operation, nest));
  chooseKernel(operation, nest);
  nests_.push_back(std::move(nest));
  bytes_ += bytes;
}

} // namespace penumbra::runtime
