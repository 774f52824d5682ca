#include "runtime/exchange/Schedule.h"

#include "runtime/exchange/DeviceStage.h"
#include "runtime/report/Report.h"
#include "runtime/transport/Channel.h"

#include <algorithm>

namespace penumbra::runtime {
namespace {

std::vector<int> neighborsOf(const Traffic &traffic) {
  std::vector<int> ranks;
  for (const PeerLink &link : traffic.rounds.front().links)
    ranks.push_back(link.peer);
  return ranks;
}

TuningQuestion questionOf(const Site *site, const Schedule::Description &wanted) {
  TuningQuestion question{describe(site),
                          "exchange",
                          fmt::format("{}, on {}{}", wanted.size, wanted.members.describe(),
                                      wanted.style.async ? ", async" : ""),
                          {}};
  for (const Choice &choice : wanted.candidates)
    question.candidates.push_back(choice.name());
  return question;
}

} // namespace

Schedule::Schedule(const Site *site, Description description)
    : wanted(std::move(description)), callsByCandidate(wanted.candidates.size()) {
  if (wanted.candidates.size() > 1)
    tuning = std::make_unique<Tuning>(questionOf(site, wanted), wanted.members,
                                      neighborsOf(wanted.traffic(false)), wanted.style.async);
  const std::optional<int> choice = tuning ? tuning->tuner().choice() : 0;
  meter->timing = !choice || reportWanted();
  meter->threading.pinned = wanted.candidates.front().threads;
  use(site, choice.value_or(0));
}

// Frees one candidate's memory before the next takes any, so that tuning adds little to the peak.
void Schedule::dropCurrent(const Site *site) {
  constexpr std::int64_t leastBytesToFree = std::int64_t{256} << 10;
  const bool large = executor->volume().bytes >= leastBytesToFree;
  if (current == 0)
    favourite = std::move(executor);
  executor.reset();
  if (large && wanted.candidates[current].options.has(Option::DirectCopy))
    forgetPeerPages();
  if (!wanted.style.async)
    tuning->meetNeighbors(site); // their closing messages come with them
  Channel::releaseClosed();
}

void Schedule::use(const Site *site, int candidate) {
  if (executor && candidate == current)
    return;
  if (executor)
    dropCurrent(site);
  current = candidate;
  const Choice &choice = wanted.candidates[candidate];
  if (candidate == 0 && favourite) {
    executor = std::move(favourite);
    return;
  }
  executor = std::make_unique<Executor>(wanted.traffic(choice.options.has(Option::StagedCorners)),
                                        choice, wanted.members, wanted.style, meter, wanted.stage);
  if (executor->obstacle().empty())
    return;
  if (wanted.isForced)
    fail(site, "the method {} cannot work here: {}", methods()[choice.method]->name,
         executor->obstacle());
  if (tuning)
    tuning->tuner().markUnusable(candidate);
}

void Schedule::tune(const Site *site) {
  use(site, tuning->beginCall(site, meter->seconds));
  if (!tuning->tuner().choice()) {
    tuning->beginExchange(site);
    return;
  }
  favourite.reset();
  meter->timing = reportWanted();
}

void Schedule::callMeasured(const Site *site, const Addresses &arrays, std::int64_t async) {
  if (tuning && !tuning->tuner().choice()) {
    const double began = now();
    tune(site);
    totals.seconds += now() - began;
  }
  const double began = now();
  execute(site, arrays, async);
  meter->seconds += now() - began;

  const Volume &volume = executor->volume();
  ++callsByCandidate[current];
  ++totals.calls;
  totals.messages += volume.messages;
  totals.bytes += volume.bytes;
  totals.bytesBetweenHosts += volume.bytesBetweenHosts;
}

HaloRecord Schedule::record() const {
  HaloRecord record = totals;
  record.schedules = 1;
  record.seconds += meter->seconds;
  record.threads = meter->threading.used;
  if (wanted.stage)
    record.device = wanted.stage->staging.record();

  // Until the tuner has chosen, the candidate with the most calls is the one really used.
  const bool unfinished = tuning && !tuning->tuner().choice();
  const auto busiest = std::max_element(callsByCandidate.begin(), callsByCandidate.end());
  const Choice &choice =
      wanted.candidates[unfinished ? busiest - callsByCandidate.begin() : current];
  const Volume &volume = executor->volume();
  record.method = methods()[choice.method]->name;
  if (volume.hasLinksBeyond || volume.bytesBetweenHosts > 0)
    record.methodBetweenHosts = methods()[choice.betweenHosts]->name;
  record.setting = choice.setting();
  record.tuning = tuning ? tuning->state() : "none";
  record.describedCalls = volume.bytes > 0 || volume.hasLinksWithin ? record.calls : 0;
  for (std::size_t k = 0; tuning && k < wanted.candidates.size(); ++k)
    if (callsByCandidate[k] > 0)
      record.tried.push_back({wanted.candidates[k].name(), wanted.candidates[k].setting(),
                              callsByCandidate[k],
                              tuning->tuner().agreedSeconds(static_cast<int>(k))});
  return record;
}

} // namespace penumbra::runtime
