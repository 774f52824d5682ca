// Gives a Tuner its clock, its votes and the choices of earlier runs. All members ask the same
// question, and call `beginCall` for the same calls. A remembered choice is made from the start.
#pragma once

#include "runtime/base/NodeSet.h"
#include "runtime/base/Progress.h"
#include "runtime/tune/Tuner.h"
#include "runtime/tune/TuningFile.h"

namespace penumbra::runtime {

class Tuning {
public:
  /// `neighbors` are the ranks that this one exchanges with, which also list this one.
  Tuning(TuningQuestion asked, NodeSet members, std::vector<int> neighbors, bool async);

  /// For calls that need no meeting, and that every member times.
  Tuning(TuningQuestion asked, Tuner::Pace pace, NodeSet members);

  Tuning(const Tuning &) = delete;
  Tuning &operator=(const Tuning &) = delete;
  /// Hands its trials to the report.
  ~Tuning();

  /// Returns the candidate for this call, which is the winner if `tuner()` has made its choice.
  /// `secondsSoFar` is the time that all earlier calls took.
  int beginCall(const Site *site, double secondsSoFar);
  /// Just before the exchange. Ahead of a timed, blocking one it waits for the neighbours.
  void beginExchange(const Site *site);

  /// Returns once all neighbours have called it too.
  void meetNeighbors(const Site *site) const;

  Tuner &tuner() { return logic; }
  const Tuner &tuner() const { return logic; }
  /// In the report's words: "remembered", "settled" or "unfinished".
  const char *state() const;

private:
  class Vote;

  void recall();

  TuningQuestion question;
  Tuner logic;
  std::vector<std::int64_t> trialsByCandidate =
      std::vector<std::int64_t>(question.candidates.size());
  NodeSet members;
  std::vector<int> neighbors;
  bool async = false;
  bool isTimed = true; // a rank that exchanges nothing has nothing to say
  bool isRemembered = false;
  std::shared_ptr<Vote> vote;

  // Of the latest call.
  Tuner::Step step;
  double began = 0, secondsBefore = 0;
};

} // namespace penumbra::runtime
