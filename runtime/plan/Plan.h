// The planner's result: which elements one node exchanges with which others, as plain values.
//
// The two ends of a transfer compute equal `pieces` without talking to each other. So a message
// needs no header, and either end may copy directly between the two storages.
#pragma once

#include "runtime/mapping/Region.h"

#include <vector>

namespace penumbra::runtime {

/// Everything that goes one way between this node and one other. Never empty. Each piece's source
/// is in the sender's storage and its target in the receiver's.
struct Transfer {
  int peer = 0;
  Pieces pieces;
};

/// Transfers that may all run at once. Each list has a peer at most once, in ascending order.
struct Stage {
  std::vector<Transfer> sends, receives;
  Pieces local; ///< from this node to itself

  bool empty() const { return sends.empty() && receives.empty() && local.empty(); }
};

/// A node starts a stage once it has all the data of the one before. Every node has the same number
/// of stages, at least one, though some may be empty.
struct Plan {
  std::vector<Stage> stages;
};

} // namespace penumbra::runtime
