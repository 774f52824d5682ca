// How strided regions go through a library whose calls cost more than their bytes. Pure.
#pragma once

#include "runtime/mapping/Region.h"

#include <optional>

namespace penumbra::runtime {

/// Two regions of one size under common loops, if their shapes allow it: 2 x 6 and 4 x 3 do, as
/// 2 x 2 x 3, but 2 x 3 and 3 x 2 do not unless one of them is evenly spaced throughout.
std::optional<Piece> pairUp(const Region &source, const Region &target);

/// The longest runs that are contiguous at both ends.
struct Runs {
  Index length = 1;
  Piece starts;
};
Runs runsOf(const Piece &piece);

/// One loop of a piece.
struct Line {
  Loop source, target;
};
/// Removes the longest loop that runs forwards at both ends.
std::optional<Line> takeLongestLoop(Piece &piece);

/// Calls `visit(source, target)` for each pair of elements, in order.
template <typename Visit>
void forEachPair(const Piece &piece, const Visit &visit, std::size_t level = 0, Index source = 0,
                 Index target = 0) {
  if (level == piece.source.loops.size())
    return visit(piece.source.offset + source, piece.target.offset + target);
  const Loop from = piece.source.loops[level], to = piece.target.loops[level];
  for (Index i = 0; i < from.count; ++i)
    forEachPair(piece, visit, level + 1, source + i * from.stride, target + i * to.stride);
}

enum class Striding {
  Runs,    ///< a transfer for each run
  Strided, ///< the library's own strided calls, or datatypes
  Packed,  ///< the local side through a dense buffer
};

/// The best way to move `local` to or from `remote`, which have the same size.
Striding chooseStriding(const Region &local, const Region &remote, Index elementSize);

/// Whether a get had better fetch the gaps of `remote` too, and so be one transfer.
bool isWorthFetchingWhole(const Region &remote, Index elementSize);

} // namespace penumbra::runtime
