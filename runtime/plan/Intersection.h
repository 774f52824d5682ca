// The planner's one step: "my indices intersected with yours".
//
// It is taken in one dimension at a time, and gives pieces whose numbers are positions along that
// dimension. The product of those over all dimensions is the pieces of a transfer. Cyclic sets
// become loops over their common period, so the work does not grow with the extent.
#pragma once

#include "runtime/mapping/Region.h"
#include "runtime/mapping/Stripes.h"

namespace penumbra::runtime {

/// One end of a transfer, in one dimension.
struct End {
  Triplet indices; ///< the k-th goes with the other end's k-th; the counts are equal
  Stripes allowed; ///< those that this end has to give, or wants
  Stripes stored;  ///< a superset, in which positions count: `allowed` itself, or an interval
};

/// Pairs the positions of all k that both ends allow.
Pieces intersect(const End &source, const End &target);

/// What passes along one dimension between this node and the one at `coordinate`.
struct Link {
  int coordinate = 0;
  Pieces pieces;
};

/// One dimension's pieces, with the strides of that dimension in the two storages.
struct Factor {
  const Pieces *pieces = nullptr;
  Index sourceStride = 0, targetStride = 0;

  bool empty() const { return pieces->empty(); }
  std::size_t size() const { return pieces->size(); }
};

/// Appends the Cartesian product of the first `rank` factors, outermost first, to `result`.
/// `sourceOffset` and `targetOffset` are added to each piece.
void appendProduct(int rank, const PerDimension<Factor> &factors, Pieces &result,
                   Index sourceOffset = 0, Index targetOffset = 0);

} // namespace penumbra::runtime
