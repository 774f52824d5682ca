#include "runtime/tune/Tuner.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace penumbra::runtime {
namespace {

constexpr int votingCalls = 2;
constexpr int mostFinalists = 3;

/// A rival reaches the final if it scores no worse than this, relative to the favourite.
constexpr double qualifyingRatio = 1.2;
/// A rival wins only if it scores better than this. Closer results are noise.
constexpr double winningRatio = 0.97;
/// Part of a method's cost falls on the code around it, which finds its data in another core's
/// cache. Where the exchange is this much of the period, the period is steady enough to show that.
constexpr double shareToJudgeByPeriod = 0.25;

constexpr double infinity = std::numeric_limits<double>::infinity();

enum TimingColumn { CallSeconds, Period, Unusable, ColumnCount };

/// Never the smallest of three or more, so no single sample decides.
double lowerQuartile(const std::vector<Tuner::Sample> &samples, double Tuner::Sample::*figure) {
  std::vector<double> values;
  for (const Tuner::Sample &sample : samples)
    values.push_back(sample.*figure);
  std::sort(values.begin(), values.end());
  return values[(values.size() + 1) / 4];
}

} // namespace

Tuner::Tuner(int candidateCount, Start start, Pace pace)
    : start(start), pace(pace), measured(candidateCount) {
  script.resize(pace.warmUpCalls);
  for (int candidate = 0; candidate < candidateCount; ++candidate) {
    running.push_back(candidate);
    script.insert(script.end(), pace.screeningCalls, {false, candidate, true});
  }
  scriptVote();
}

int Tuner::mostCalls(int candidateCount) {
  const Pace pace;
  return pace.warmUpCalls + candidateCount * pace.screeningCalls + 2 * votingCalls +
         std::min(candidateCount, mostFinalists) * pace.finalBursts * pace.burstCalls;
}

void Tuner::scriptVote() {
  script.push_back({true, running.front(), false});
  script.insert(script.end(), votingCalls - 1, {false, running.front(), false});
}

void Tuner::scriptFinal() {
  for (Measurements &each : measured)
    each.samples.clear();
  for (int burst = 0; burst < pace.finalBursts; ++burst)
    for (const int candidate : running)
      for (int call = 0; call < pace.burstCalls; ++call)
        script.push_back({false, candidate, call >= pace.untimedBurstCalls});
  scriptVote();
  inFinal = true;
}

Tuner::Step Tuner::step() { return script[next++]; }

void Tuner::record(int candidate, Sample sample) { measured[candidate].samples.push_back(sample); }

void Tuner::markUnusable(int candidate) { measured[candidate].unusable = true; }

// A vote takes the maximum, so a figure whose minimum is wanted is negated.
Tuner::Timings Tuner::timings() const {
  Timings timings;
  const double sign = start == Start::Together ? 1 : -1;
  for (const int candidate : running) {
    const auto &[samples, unusable, agreedSeconds] = measured[candidate];
    timings.push_back(samples.empty() ? -infinity
                                      : sign * lowerQuartile(samples, &Sample::exchange));
    timings.push_back(samples.empty() ? -infinity : lowerQuartile(samples, &Sample::period));
    timings.push_back(unusable ? 1 : 0);
  }
  return timings;
}

/// By candidate; lower is better.
std::vector<double> Tuner::scoresFrom(const Timings &agreed) {
  std::vector<double> scores(measured.size(), infinity);
  const bool byPeriod = pace.mayJudgeByPeriod &&
                        std::abs(agreed[CallSeconds]) >= shareToJudgeByPeriod * agreed[Period];
  for (std::size_t k = 0; k < running.size(); ++k) {
    const double *row = &agreed[k * ColumnCount];
    const bool valid = row[Unusable] == 0 && std::isfinite(row[CallSeconds]);
    measured[running[k]].agreedSeconds = valid ? std::abs(row[CallSeconds]) : 0;
    if (valid)
      scores[running[k]] = byPeriod ? row[Period] : std::abs(row[CallSeconds]);
  }
  return scores;
}

void Tuner::count(const Timings &agreed) {
  const std::vector<double> scores = scoresFrom(agreed);
  const auto valid = std::find_if(running.begin(), running.end(),
                                  [&](int candidate) { return scores[candidate] < infinity; });
  const int favourite = valid != running.end() ? *valid : running.front();
  const double limit = scores[favourite] * (inFinal ? winningRatio : qualifyingRatio);

  std::vector<int> rivals;
  for (const int candidate : running)
    if (candidate != favourite && scores[candidate] < limit)
      rivals.push_back(candidate);
  std::sort(rivals.begin(), rivals.end(),
            [&](int a, int b) { return std::pair(scores[a], a) < std::pair(scores[b], b); });

  if (inFinal || rivals.empty()) {
    winner = rivals.empty() ? favourite : rivals.front();
    return;
  }
  running = {favourite};
  running.insert(running.end(), rivals.begin(),
                 rivals.begin() + std::min<int>(rivals.size(), mostFinalists - 1));
  scriptFinal();
}

} // namespace penumbra::runtime
