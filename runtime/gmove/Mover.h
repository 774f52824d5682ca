// Carries out a Move, by handing its plan to a Schedule.
//
// Plans are cached. The cache is bounded, since a program such as a blocked LU names other sections
// on every call, and so a move first goes as plain packed messages, which need no set-up. A large
// one that comes again gets a schedule with shared memory and the tuner.
#pragma once

#include "runtime/base/Failure.h"
#include "runtime/copy/Copy.h"
#include "runtime/gmove/StagedPlan.h"

#include <cstdint>

namespace penumbra::runtime {

/// Where the two sides of a move are on this node, and how to find them on nodes that do not take
/// part.
struct MoveData {
  void *target = nullptr;
  const void *source = nullptr;
  ElementOperation operation;
  /// Whether all executing nodes wait for each other anyway, so that they may agree on a method.
  bool synchronises = true;
  /// Of the one side that may lie outside the executing set.
  std::uint64_t remoteKey = 0;
  const char *remoteName = "";
  /// Whether a side may be gone before an asynchronous move ends, if the program never waits for
  /// it.
  bool mayVanish = false;
  /// Of a side on a device, the address above is still that of its host copy.
  MoveDevices devices = {};
  const char *targetName = "", *sourceName = "";
};

/// Collective over `move.executing`, but synchronises only the nodes that exchange data. The sides
/// may overlap. `async` is an id, or XMPRT_NONE to complete now.
void runMove(const Site *site, const Move &move, const MoveData &data, Index async = XMPRT_NONE);

} // namespace penumbra::runtime
