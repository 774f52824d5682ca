// Plans for `reflect` and `reduce_shadow`. Peers are node numbers of the layout's grid. Time and
// memory follow the number of neighbours, whatever the size of the grid.
#pragma once

#include "runtime/mapping/Layout.h"
#include "runtime/plan/Plan.h"
#include "xmprt.h"

namespace penumbra::runtime {

/// The layers to update in one dimension.
struct HaloWidth {
  Index below = 0, above = 0;
  bool periodic = false;
  bool full = false; ///< all of a full shadow; the two widths are then 0

  bool isZero() const { return !full && below == 0 && above == 0; }
  bool operator==(const HaloWidth &other) const {
    return below == other.below && above == other.above && periodic == other.periodic &&
           full == other.full;
  }
};

inline HaloWidth widthFrom(const xmprt_width &width) {
  return {width.below, width.above, (width.flags & XMPRT_PERIODIC) != 0,
          (width.flags & XMPRT_FULL) != 0};
}

using HaloWidths = PerDimension<HaloWidth>;

/// Diagonal and Staged leave the same values in the same cells.
enum class Corners : unsigned char {
  Skipped,  ///< `orthogonal`; one stage
  Diagonal, ///< straight from their owners; one stage
  Staged,   ///< passed on with the faces; one stage per dimension that has anything to exchange
};

/// What a face spans in the dimensions whose width is 0, unless corners are skipped.
enum class Faces : unsigned char {
  WithShadow, ///< the sender's shadow too, so that successive one-dimensional reflects fill corners
  Exact,
};

/// What a directive without `width` updates.
HaloWidths declaredWidths(const Layout &layout);

/// Throws MappingError if a width is negative, exceeds the shadow, or is periodic on a full shadow.
void checkWidths(const Layout &layout, const HaloWidths &widths);

/// No cell is written twice, and none is both read and written in one stage.
Plan planReflect(const Layout &layout, int node, const HaloWidths &widths, Corners corners,
                 Faces faces = Faces::WithShadow);

/// The part of a reflect with exact faces that lies at `indices` of one dimension. No width is
/// periodic or full, and corners are not staged.
Stage planReflectWithin(const Layout &layout, int node, const HaloWidths &widths, Corners corners,
                        int dimension, Interval indices);

/// The diagonal plan backwards: sources are shadow cells, to be added to their targets, which are
/// always owned. Always one stage, since shadow cells must keep their values. Pieces may share
/// targets, so add them one after the other, and in a fixed order for sums that repeat bit for bit.
Plan planReduceShadow(const Layout &layout, int node, const HaloWidths &widths, Corners corners);

} // namespace penumbra::runtime
