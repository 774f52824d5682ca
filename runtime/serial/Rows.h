// Describes a nest of serial C to the queue, which thinks in rows and columns of arrays. Local.
//
// Serial C has only bytes. An allocation's rows are taken to be the widest stride with which a nest
// has swept it. Any shape is right, since an access that does not fit it counts for whole rows; one
// that fits only lets tiles be smaller.
#pragma once

#include "runtime/serial/Division.h"
#include "runtime/serial/Objects.h"
#include "runtime/tiling/Storages.h"

namespace penumbra::runtime::serial {

/// Storages are positions in `views`.
struct QueuedCall {
  struct Part {
    OrdinalBox ordinals;
    std::vector<NestAccess> accesses;
    /// Its coordinate along an axis on which it has only one, as a boundary row or a point has.
    std::array<std::optional<Index>, 2> anchors = {};
  };

  bool isQueueable = false;
  Index largestBytes = 0;
  std::vector<View> views;
  std::array<int, mostBoxedLoops> axes{noTileAxis, noTileAxis, noTileAxis};
  std::vector<Part> parts; ///< in their order; a wrap at the first row makes that a part of its own
  std::vector<UnaffectedCells> unaffected; ///< by the transfers
};

class Shapes {
public:
  /// Returns whether any shape has changed.
  bool learnFrom(const Footprint &footprint, const Objects &objects);

  /// Coordinates along an axis are the ordinals of its loop.
  QueuedCall describe(const Footprint &footprint, const OrdinalBox &box, const Transfers &transfers,
                      const Objects &objects) const;

private:
  struct Shape {
    Index size = 0, row = 0, column = 0;
  };
  Shape shapeOf(Interval allocation) const;

  std::map<Index, Shape> shapes; // by the allocation's common address
};

} // namespace penumbra::runtime::serial
