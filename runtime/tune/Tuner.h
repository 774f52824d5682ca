// Picks the fastest of a few candidates from the timings of real calls. Pure: no clock, no MPI.
//
//   warm-up    candidate 0, the favourite, untimed: a directive with few calls never leaves it
//   screening  every candidate, a few calls each; then a vote
//   final      the favourite and its closest rivals, in alternating bursts; then a vote
//
// A vote is an all-reduce, by maximum, of every rank's timings. It is cast at one fixed call and
// counted at a later one, so all ranks switch together and none waits for it. Tuners that are given
// the same agreed timings take the same steps, whatever their own timings.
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
    int screeningCalls = 4; ///< for each candidate
    int finalBursts = 3;
    int burstCalls = 5;
    /// The first calls of a burst find caches and buffers as the previous candidate left them.
    int untimedBurstCalls = 2;
    /// False where the candidates' calls differ in how much work they cover.
    bool mayJudgeByPeriod = true;
  };

  /// What one call must do, in this order.
  struct Step {
    bool startsVote = false;
    int candidate = 0;
    bool timed = false;
  };

  struct Sample {
    double exchange = 0; ///< seconds in the call
    double period = 0;   ///< from its start to the start of the next
  };

  using Timings = std::vector<double>;

  Tuner(int candidateCount, Start start, Pace pace);
  Tuner(int candidateCount, Start start) : Tuner(candidateCount, start, Pace()) {}

  /// If so, `count` must come before the next call.
  bool needsAgreedTimings() const { return next == script.size() && !winner; }
  void count(const Timings &agreed);
  std::optional<int> choice() const { return winner; }
  /// Makes the choice with no trial, before the first call.
  void adopt(int candidate) { winner = candidate; }

  /// For each call until there is a choice.
  Step step();
  /// A rank that exchanges nothing records nothing.
  void record(int candidate, Sample sample);
  /// The candidate does not work properly on this rank.
  void markUnusable(int candidate);
  Timings timings() const;

  /// Seconds per exchange by the last vote that had the candidate; 0 if none did, or it was
  /// unusable.
  double agreedSeconds(int candidate) const { return measured[candidate].agreedSeconds; }

  /// At the usual pace, a choice is made within this many calls.
  static int mostCalls(int candidateCount);

private:
  struct Measurements {
    std::vector<Sample> samples;
    bool unusable = false;
    double agreedSeconds = 0;
  };

  void scriptVote();
  void scriptFinal();
  std::vector<double> scoresFrom(const Timings &agreed);

  Start start;
  Pace pace;
  std::vector<Measurements> measured;
  std::vector<int> running; // in order of preference
  std::vector<Step> script;
  std::size_t next = 0;
  bool inFinal = false;
  std::optional<int> winner;
};

} // namespace penumbra::runtime
