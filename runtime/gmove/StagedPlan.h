// A move's plan when one side or both are on a device. What is left of it moves host memory alone,
// with a staging buffer in the place of each such side. Pure, until the staging runs.
#pragma once

#include "runtime/device/Staging.h"
#include "runtime/plan/MovePlan.h"

namespace penumbra::runtime {

struct MoveDevices {
  const Device *target = nullptr, *source = nullptr; ///< null for the host; otherwise equal

  bool any() const { return target || source; }
};

struct StagedPlan {
  /// The numbers of the two sides among the staging's arrays.
  enum Side : int { Source, Target };

  /// `overlaps` says whether this node's two sides may share elements.
  StagedPlan(MovePlan whole, ElementOperation operation, bool fills, MoveDevices devices,
             bool overlaps);

  Staging staging;
  MovePlan onHost;
  /// Those that reach another node's device, and so are left out of `onHost`.
  std::vector<Transfer> gets, puts;
};

} // namespace penumbra::runtime
