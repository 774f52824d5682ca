// The short list of choices that the tuner tries for a schedule. Pure, and equal on all members.
#pragma once

#include "runtime/exchange/Choice.h"
#include "runtime/exchange/Traffic.h"

#include <vector>

namespace penumbra::runtime {

/// What all members know alike about a schedule and the system.
struct ExchangeTraits {
  bool async = false;
  bool onDevice = false;     ///< each link is then one run of a buffer, sent in a single round
  bool alone = false;        ///< one member, so no messages
  bool sharesMemory = false; ///< some members can reach each other's memory
  bool crossesHosts = false; ///< some cannot
  bool hasOneSided = false;
  /// Those that cannot carry these asynchronous calls.
  std::vector<MethodId> unfitMethods;

  // Of a typical member.
  bool hasCorners = false; ///< staging would save it messages
  bool hasLongFaces = false;
  Index bytes = 0, runs = 0; ///< sent to others, and in how many contiguous runs

  /// Adds what the member sends for one array.
  void addSends(const Stage &stage, Index elementSize);
};

/// Never empty, and without duplicates. The first is the one expected to win.
std::vector<Choice> candidatesFor(const ExchangeTraits &traits, const ExchangeSettings &settings);

} // namespace penumbra::runtime
