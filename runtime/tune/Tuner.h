// Picks the fastest of a few candidates from the timings of real calls. Pure: no clock, no MPI.
//
//   warm-up   candidate 0, the favourite, untimed: a directive with few calls never leaves it
//   heats     every candidate, a few calls each; then a vote
//   final     the favourite and its closest rivals, in alternating bursts; then a vote
//
// A vote is an all-reduce, by maximum, of every rank's ballot. It is cast at one fixed call and
// counted at a later one, so all ranks switch together and none waits for it. Tuners that are given
// the same tallies take the same steps, whatever their own timings.
//
// Noise only adds time, so a candidate is judged by the lower quartile of its samples. The caller
// keeps load imbalance out of them by meeting its neighbours before a timed call. Where it cannot,
// the rank that waited least speaks for all.
#pragma once

#include <optional>
#include <vector>

namespace penumbra::runtime {

class Tuner {
public:
  /// Whether the ranks begin a timed call together.
  enum class Start { Together, Apart };

  /// How many calls each phase takes.
  struct Pace {
    int warmUpCalls = 4;
    int heatCalls = 4; ///< for each candidate
    int finalBursts = 3;
    int burstCalls = 5;
    /// The first calls of a burst find caches and buffers as the previous candidate left them.
    int untimedBurstCalls = 2;
  };

  /// What one call must do, in this order.
  struct Step {
    bool castBallot = false;
    int candidate = 0;
    bool timed = false;
  };

  struct Sample {
    double exchange = 0; ///< seconds in the call
    double period = 0;   ///< from its start to the start of the next
  };

  using Ballot = std::vector<double>;

  Tuner(int candidateCount, Start start, Pace pace);
  Tuner(int candidateCount, Start start) : Tuner(candidateCount, start, Pace()) {}

  /// If so, `count` must come before the next call.
  bool needsTally() const { return next == script.size() && !winner; }
  void count(const Ballot &tally);
  std::optional<int> choice() const { return winner; }

  /// For each call until there is a choice.
  Step step();
  /// A rank that exchanges nothing records nothing.
  void record(int candidate, Sample sample);
  /// The candidate does not work properly on this rank.
  void veto(int candidate);
  Ballot ballot() const;

  /// Seconds per exchange by the last vote that had the candidate; 0 if none did, or it was vetoed.
  double agreedSeconds(int candidate) const { return entrants[candidate].agreedSeconds; }

  /// At the usual pace, a choice is made within this many calls.
  static int mostCalls(int candidateCount);

private:
  struct Entrant {
    std::vector<Sample> samples;
    bool vetoed = false;
    double agreedSeconds = 0;
  };

  void scriptVote();
  void scriptFinal();
  std::vector<double> scoresFrom(const Ballot &tally);

  Start start;
  Pace pace;
  std::vector<Entrant> entrants;
  std::vector<int> running; // in order of preference
  std::vector<Step> script;
  std::size_t next = 0;
  bool inFinal = false;
  std::optional<int> winner;
};

} // namespace penumbra::runtime
