// The tuner's decisions on made-up timings, its lists of candidates, and the settings that pin
// them.
#include "runtime/tune/Tuner.h"

#include "runtime/exchange/Candidates.h"
#include "runtime/exchange/methods/Method.h"
#include "tests/runtime/support/Failures.h"

#include <algorithm>
#include <cstdlib>

namespace penumbra::runtime {
namespace {

using Timing = std::function<std::optional<Tuner::Sample>(int rank, int candidate, int call)>;

struct Outcome {
  int winner = 0;
  int calls = 0;
};

/// Runs three ranks in step, and checks that they always agree.
Outcome tune(int candidates, const Timing &timing, Tuner::Start start = Tuner::Start::Together,
             std::optional<int> unusable = std::nullopt) {
  std::vector<Tuner> ranks(3, Tuner(candidates, start));
  if (unusable)
    ranks[1].markUnusable(*unusable);
  Tuner::Timings agreed;
  for (int call = 0;; ++call) {
    for (Tuner &tuner : ranks)
      if (tuner.needsAgreedTimings())
        tuner.count(agreed);
    EXPECT_EQ(ranks[0].choice(), ranks[2].choice());
    if (ranks[0].choice()) {
      EXPECT_LE(call, Tuner::mostCalls(candidates));
      return {*ranks[0].choice(), call};
    }
    for (int rank = 0; rank < 3; ++rank) {
      const Tuner::Step step = ranks[rank].step();
      if (const Tuner::Timings timings = ranks[rank].timings(); step.startsVote && rank == 0)
        agreed = timings;
      else if (step.startsVote)
        std::transform(agreed.begin(), agreed.end(), timings.begin(), agreed.begin(),
                       [](double a, double b) { return std::max(a, b); });
      if (const auto sample = timing(rank, step.candidate, call); sample && step.timed)
        ranks[rank].record(step.candidate, *sample);
    }
  }
}

/// An exchange in a step that is mostly computation.
Tuner::Sample costing(double exchange) { return {exchange, 1000 + exchange}; }

Timing steady(const std::vector<double> &costs) {
  return [costs](int, int candidate, int) { return costing(costs[candidate]); };
}

TEST(Tuner, PicksTheFastest) {
  EXPECT_EQ(tune(4, steady({5, 9, 3, 4})).winner, 2);
  EXPECT_EQ(tune(5, steady({9, 8, 7, 6, 5})).winner, 4);
}

TEST(Tuner, KeepsTheFavouriteInATie) { EXPECT_EQ(tune(2, steady({10, 9.9})).winner, 0); }

TEST(Tuner, SkipsTheFinalWhenNoRivalIsClose) {
  const Outcome outcome = tune(4, steady({1, 2, 3, 4}));
  EXPECT_EQ(outcome.winner, 0);
  EXPECT_LT(outcome.calls, 25);
}

TEST(Tuner, IsNotFooledByOneSampleOnAnyCall) {
  const std::vector<double> costs{5, 6, 4, 5.5};
  for (const double factor : {100.0, 0.01})
    for (int noisy = 0; noisy < Tuner::mostCalls(4); ++noisy) {
      const Timing timing = [&](int, int candidate, int call) {
        return costing(costs[candidate] * (call == noisy ? factor : 1));
      };
      EXPECT_EQ(tune(4, timing).winner, 2) << "call " << noisy << " times " << factor;
    }
}

TEST(Tuner, TheSlowestRankDecidesAndEmptyRanksAbstain) {
  const Timing timing = [](int rank, int candidate, int) -> std::optional<Tuner::Sample> {
    if (rank == 0)
      return std::nullopt;
    return costing(rank == 1 ? 1 + candidate : 9 - 2 * candidate);
  };
  EXPECT_EQ(tune(2, timing).winner, 1);
  EXPECT_EQ(tune(3, [](int, int, int) { return std::nullopt; }).winner, 0);
}

TEST(Tuner, IsNotFooledByImbalanceThatGrows) {
  const Timing waitingForRankOne = [](int rank, int candidate, int call) {
    return Tuner::Sample{5.0 - candidate + (rank == 1 ? 0 : 30.0 * call), 1000 + 30.0 * call};
  };
  EXPECT_EQ(tune(2, waitingForRankOne, Tuner::Start::Apart).winner, 1);
  const Timing slowRankOne = [](int rank, int candidate, int call) {
    return Tuner::Sample{5.0 - candidate, rank == 1 ? 1000 + 30.0 * call : 6};
  };
  EXPECT_EQ(tune(2, slowRankOne).winner, 1);
}

TEST(Tuner, CountsCostsThatFallOutsideTheCallWhereTheyShow) {
  const Timing timing = [](int, int candidate, int) {
    return candidate == 0 ? Tuner::Sample{4, 12} : Tuner::Sample{6, 9};
  };
  EXPECT_EQ(tune(2, timing).winner, 1);
}

TEST(Tuner, NeverPicksWhatOneRankCannotUse) {
  EXPECT_EQ(tune(3, steady({1, 9, 5}), Tuner::Start::Together, 0).winner, 2);
}

std::string namesFor(const ExchangeTraits &traits, std::string_view method = {},
                     std::string_view options = {}) {
  ExchangeSettings settings;
  if (!method.empty())
    settings.method = methodNamed(method);
  settings.parseOptions(options);
  std::string names;
  for (const Choice &choice : candidatesFor(traits, settings))
    names += (names.empty() ? "" : " ") + choice.name();
  return names;
}

ExchangeTraits oneHost(Index bytes, Index runs) {
  ExchangeTraits traits;
  traits.sharesMemory = traits.hasOneSided = true;
  traits.bytes = bytes;
  traits.runs = runs;
  return traits;
}

TEST(Candidates, FollowTheShape) {
  EXPECT_EQ(namesFor(oneHost(64, 2)), "shared pack datatype");
  EXPECT_EQ(namesFor(oneHost(1 << 16, 1 << 13)),
            "shared shared-direct shared-streaming pack datatype");
  ExchangeTraits traits = oneHost(1 << 16, 2);
  traits.hasCorners = traits.hasLongFaces = true;
  EXPECT_EQ(namesFor(traits),
            "shared-direct shared shared-streaming pack-in-place datatype shared-direct-staged");
  traits.async = true;
  EXPECT_EQ(namesFor(traits), "shared shared-streaming pack-in-place datatype");
}

TEST(Candidates, MixRoutesAcrossHosts) {
  ExchangeTraits traits = oneHost(64, 2);
  traits.crossesHosts = true;
  EXPECT_EQ(namesFor(traits), "shared+pack shared+datatype shared+rdma shared+neighbor");
  EXPECT_EQ(namesFor(traits, "shared", "between_hosts=datatype"), "shared+datatype");
  traits.sharesMemory = traits.hasOneSided = false;
  EXPECT_EQ(namesFor(traits), "pack datatype neighbor");
}

TEST(Candidates, ObeyPins) {
  const ExchangeTraits traits = oneHost(1 << 16, 2);
  EXPECT_EQ(namesFor(traits, "rdma"), "rdma rdma-direct");
  EXPECT_EQ(namesFor(traits, "rdma", "sync=barrier"), "rdma-direct-barrier");
  EXPECT_EQ(namesFor(traits, "", " COPY = Mailbox ,stores=cached,receives=late,"),
            "shared pack-late datatype-late");
}

ExchangeSettings settingsWith(const char *variable, const char *value) {
  for (const char *other : {"XMP_REFLECT_METHOD", "XMP_REFLECT_TYPE", "XMP_REFLECT_OPTIONS"})
    unsetenv(other);
  setenv(variable, value, 1);
  return ExchangeSettings::fromEnvironment();
}

TEST(ExchangeSettings, ComeFromTheEnvironmentInAnyLetterCase) {
  EXPECT_EQ(settingsWith("XMP_REFLECT_METHOD", "RDMA").method, methodNamed("rdma"));
  EXPECT_EQ(settingsWith("XMP_REFLECT_METHOD", "Auto").method, std::nullopt);
  EXPECT_EQ(settingsWith("XMP_REFLECT_TYPE", "REFLECT_PACK").method, methodNamed("pack"));
  EXPECT_EQ(settingsWith("XMP_REFLECT_TYPE", "REFLECT_NOPACK").method, methodNamed("datatype"));
  EXPECT_EQ(settingsWith("XMP_REFLECT_OPTIONS", "threads=3").threads, 3);
}

TEST(ExchangeSettings, MistakesListTheChoices) {
  EXPECT_FAILURE(settingsWith("XMP_REFLECT_METHOD", "fast"), "datatype, pack, rdma, shared");
  EXPECT_FAILURE(settingsWith("XMP_REFLECT_TYPE", "PACK"), "REFLECT_NOPACK");
  EXPECT_FAILURE(settingsWith("XMP_REFLECT_OPTIONS", "corner=staged"), "corners");
  EXPECT_FAILURE(settingsWith("XMP_REFLECT_OPTIONS", "corners=none"), "diagonal");
  EXPECT_FAILURE(settingsWith("XMP_REFLECT_OPTIONS", "staged"), "'staged' where key=value belongs");
  EXPECT_FAILURE(settingsWith("XMP_REFLECT_OPTIONS", "threads=0"), "'threads'");
  EXPECT_FAILURE(settingsWith("XMP_REFLECT_OPTIONS", "between_hosts=shared"), "neighbor");
}

} // namespace
} // namespace penumbra::runtime
