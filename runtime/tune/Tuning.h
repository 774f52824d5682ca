// Gives a Tuner its clock and its votes. All members call `beginCall` for the same calls.
#pragma once

#include "runtime/base/NodeSet.h"
#include "runtime/base/Progress.h"
#include "runtime/tune/Tuner.h"

namespace penumbra::runtime {

class Tuning {
public:
  /// `neighbors` are the ranks that this one exchanges with, which also list this one.
  Tuning(int candidateCount, NodeSet members, std::vector<int> neighbors, bool async);

  /// For calls that need no meeting, and that every member times.
  Tuning(Tuner tuner, NodeSet members);

  /// Returns the candidate for this call, which is the winner if `tuner()` has made its choice.
  /// `secondsSoFar` is the time that all earlier calls took.
  int beginCall(const Site *site, double secondsSoFar);
  /// Just before the exchange. Ahead of a timed, blocking one it waits for the neighbours.
  void beginExchange(const Site *site);

  /// Returns once all neighbours have called it too.
  void meetNeighbors(const Site *site) const;

  Tuner &tuner() { return logic; }
  const Tuner &tuner() const { return logic; }

private:
  class Vote;

  Tuner logic;
  NodeSet members;
  std::vector<int> neighbors;
  bool async = false;
  bool isTimed = true; // a rank that exchanges nothing has nothing to say
  std::shared_ptr<Vote> vote;

  // Of the latest call.
  Tuner::Step step;
  double began = 0, secondsBefore = 0;
};

} // namespace penumbra::runtime
