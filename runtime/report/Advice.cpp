#include "runtime/report/Advice.h"

#include <algorithm>
#include <fmt/core.h>

namespace penumbra::runtime {
namespace {

constexpr std::size_t mostAdvice = 3;
/// Of the memory's bandwidth. Between these, memory is what a nest waits for.
constexpr double leastBoundShare = 0.6, mostBoundShare = 1.5;
/// Of an exchange's time. Below this, it is mostly waiting.
constexpr double mostMovingShare = 0.3;

/// The weightiest of what `rule` says about each record.
template <typename Records, typename Rule>
Advice weightiest(const Records &records, Rule rule) {
  Advice best;
  for (const auto &record : records)
    if (Advice advice = rule(record); advice.seconds > best.seconds)
      best = std::move(advice);
  return best;
}

Advice aboutUndividedNest(const RunSummary &run, const NestRecord &nest) {
  if (run.ranks == 1)
    return {};
  return {nest.undividedSeconds, "Let the ranks divide this loop", placeOf(nest),
          fmt::format("Every rank runs all of it, so more ranks do not shorten it{}{}.",
                      nest.obstacle.empty() ? "" : ": ", nest.obstacle)};
}

Advice aboutDividedNest(const RunSummary &run, const NestRecord &nest) {
  const double share = run.bandwidthShareOf(nest), seconds = nest.dividedSeconds();
  if (share == 0)
    return {seconds, "Look at this nest's inner loop", placeOf(nest),
            "Its memory traffic is not known. Check that the C compiler vectorises it, and try "
            "`-O3 -march=native`."};
  const std::string traffic =
      fmt::format("Its traffic is {:.0f}% of the memory's bandwidth", 100 * share);
  if (share < leastBoundShare || share > mostBoundShare)
    return {seconds, "Speed up this nest's arithmetic", placeOf(nest),
            fmt::format("{}, so {}. Check that the C compiler vectorises it, try `-O3 "
                        "-march=native`, and move divisions and calls out of the inner loop.",
                        traffic,
                        share > 1 ? "its data come from the caches" : "memory has room to spare")};
  return {seconds, "Move fewer bytes in this nest", placeOf(nest),
          fmt::format("{}. {} Fusing it with a neighbour, or a narrower type, saves traffic too.",
                      traffic,
                      2 * nest.tiledCalls > nest.calls
                          ? "It runs in tiles already; `XMP_TILE_STEPS` can make them deeper."
                          : "Tiles would reuse the cache, and `-Rxmp` shows what limits them.")};
}

Advice aboutExchange(const RunSummary &run, const HaloRecord &halo) {
  const auto chosen = std::find_if(halo.tried.begin(), halo.tried.end(), [&](const auto &trial) {
    return trial.setting == halo.setting;
  });
  // The tuner times an exchange after the ranks have met, and so without their waiting.
  if (const double moving =
          chosen == halo.tried.end() ? 0 : chosen->seconds * static_cast<double>(halo.calls);
      halo.schedules == 1 && moving > 0 && moving < mostMovingShare * halo.leastSeconds)
    return {halo.leastSeconds - moving, "Keep the ranks in step", placeOf(halo),
            fmt::format("Moving the bytes takes only {:.0f}% of this exchange. For the rest, ranks "
                        "wait for each other in turn. Bind each to a core that no other job uses, "
                        "then look for work that shifts between them.",
                        100 * moving / halo.leastSeconds)};
  // What the other ranks spend beyond that is imbalance, which has its own rule.
  return {halo.leastSeconds, "Exchange less here", placeOf(halo),
          run.isSerialProgram
              ? "This nest reads what other ranks wrote. Let consecutive nests sweep their arrays "
                "along the same outer index, or give each rank more work."
              : "Send only the widths that are read, say `orthogonal` if no corner is, hide it "
                "behind work with `async`, or give each rank a larger block."};
}

Advice aboutImbalance(const RunSummary &run) {
  const auto busiest =
      std::max_element(run.byRank.begin(), run.byRank.end(), [](const auto &a, const auto &b) {
        return a.busySeconds() < b.busySeconds();
      });
  const Advice widest = weightiest(run.nests, [](const NestRecord &nest) {
    return Advice{nest.mostSeconds - nest.leastSeconds, "", placeOf(nest), ""};
  });
  const double seconds = run.imbalanceSeconds();
  return {seconds, "Balance the ranks", widest.seconds > seconds / 2 ? widest.place : "",
          fmt::format("Rank {} works longest, and the others wait for it. Check that each rank "
                      "has a core to itself, then look for {}.",
                      busiest - run.byRank.begin(),
                      run.isSerialProgram
                          ? "input and output, which rank 0 does, and for rows of unequal cost"
                          : "tasks on one node, and for blocks of unequal cost, which `gblock` "
                            "or `cyclic` can even out")};
}

double secondsLostTo(const std::vector<TrialRecord> &trials, const std::string &winner) {
  double best = 0, lost = 0;
  for (const TrialRecord &trial : trials)
    best = trial.name == winner ? trial.seconds : best;
  for (const TrialRecord &trial : trials)
    lost += static_cast<double>(trial.calls) * std::max(trial.seconds - best, 0.0);
  return lost;
}

Advice aboutTrials(const RunSummary &run) {
  double seconds = 0;
  for (const TunerRecord &tuner : run.tuners)
    if (tuner.tuning == "settled" && tuner.subject != "tiles")
      seconds += secondsLostTo(tuner.tried, tuner.choice);
  // A trial of tiles is a batch of steps, which only the chain has counted.
  for (const ChainRecord &chain : run.chains)
    if (chain.tuning == "settled")
      seconds += secondsLostTo(chain.tried, chain.way);
  return {seconds, "Keep the tuner's choices", "",
          "This run spent time on trials of slower candidates. With `XMP_TUNING=FILE`, later runs "
          "start with the winners."};
}

Advice aboutTheRest(const RunSummary &run) {
  if (run.isSerialProgram && run.ranks == 1)
    return {run.seconds(), "Run on more ranks", "", "One rank has nobody to divide a nest with."};
  const RankRecord &first = run.byRank.front();
  double seconds = first.otherSeconds();
  for (const NestRecord &nest : run.nests)
    seconds -= nest.undividedSeconds;
  if (run.nests.empty() && !run.isSerialProgram)
    return {seconds, "Build with -O2 or -fxmp-optimize", "",
            "No nest ran as a kernel, so none was timed or tiled. If the program was built so, "
            "`-Rxmp` says what is in the way."};
  // Waiting outside the exchanges is imbalance, which has its own rule.
  seconds -= std::max(first.waitingSeconds - first.exchangeSeconds, 0.0);
  return {
      seconds, "Look outside the nests", "",
      run.isSerialProgram
          ? "This is input, output, calls of libraries and the planning of nests. More ranks do "
            "not shorten it; `perf record` shows where it goes."
          : "This is plain code, input and output, `gmove`, reductions, and nests that are not "
            "kernels. `xmpcc --profile` times every directive."};
}

} // namespace

std::vector<Advice> adviceFor(const RunSummary &run) {
  std::vector<Advice> all{
      weightiest(run.nests, [&](const auto &nest) { return aboutUndividedNest(run, nest); }),
      weightiest(run.nests, [&](const auto &nest) { return aboutDividedNest(run, nest); }),
      weightiest(run.halos, [&](const auto &halo) { return aboutExchange(run, halo); }),
      aboutImbalance(run),
      aboutTrials(run),
      aboutTheRest(run)};
  std::sort(all.begin(), all.end(),
            [](const Advice &a, const Advice &b) { return a.seconds > b.seconds; });
  all.resize(mostAdvice);
  while (!all.empty() && all.back().seconds <= 0)
    all.pop_back();
  return all;
}

} // namespace penumbra::runtime
