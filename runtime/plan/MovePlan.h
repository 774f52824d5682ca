// Plans for moving a section of one array to a section of another, under any two mappings: `gmove`,
// and the library procedures that redistribute. Peers are ranks. Time and memory follow the number
// of peers, not the extents or the number of nodes.
#pragma once

#include "runtime/plan/ArraySection.h"
#include "runtime/plan/Plan.h"

namespace penumbra::runtime {

/// The shapes are equal, or the source has none and fills the target. Neither is empty.
struct Move {
  ArraySection source, target;
  NodeSet executing;
  /// Whether owners of the target outside `executing` are written too.
  bool writesOutside = false;

  bool fills() const { return source.shapeRank == 0 && target.shapeRank > 0; }
  bool operator==(const Move &other) const;
  std::size_t hash() const;
};

/// Every replica of the target is written, from one replica of the source.
struct MovePlan {
  Stage messages;                   ///< among the executing nodes
  std::vector<Transfer> gets, puts; ///< with nodes that are not executing
};

/// `rank` is in `move.executing`.
MovePlan planMove(const Move &move, int rank);

} // namespace penumbra::runtime
