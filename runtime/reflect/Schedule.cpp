#include "runtime/reflect/Schedule.h"

#include "runtime/arrays/Binding.h"
#include "runtime/base/World.h"
#include "runtime/exchange/Candidates.h"
#include "runtime/exchange/DeviceStage.h"
#include "runtime/onesided/OneSided.h"
#include "runtime/report/Report.h"
#include "runtime/transport/Channel.h"

#include <algorithm>
#include <set>

namespace penumbra::runtime {
namespace {

Plan planOf(const HaloRequest &request, const HaloField &field, int node, bool staged) {
  const Corners corners = field.extent.orthogonal ? Corners::Skipped
                          : staged                ? Corners::Staged
                                                  : Corners::Diagonal;
  return reportingErrors(currentSite(), "cannot exchange the shadow of", field.name.c_str(), [&] {
    return request.kind == HaloKind::Reflect
               ? planReflect(field.layout, node, field.extent.widths, corners, field.extent.faces)
               : planReduceShadow(field.layout, node, field.extent.widths, corners);
  });
}

Traffic transfersOf(const HaloRequest &request, bool staged) {
  Traffic traffic;
  int array = 0;
  for (const HaloField &field : request.fields) {
    traffic.add(planOf(request, field, field.node, staged), field.nodes, request.executing, array,
                array, field.element.size);
    ++array;
  }
  return traffic;
}

/// Empty for a reflect.
std::vector<xmprt_type> sumTypesOf(const HaloRequest &request) {
  std::vector<xmprt_type> types;
  for (const HaloField &field : request.fields)
    if (request.kind == HaloKind::ReduceShadow)
      types.push_back(field.element.type);
  return types;
}

Traffic trafficOf(const HaloRequest &request, bool staged) {
  Traffic traffic = transfersOf(request, staged);
  if (request.kind == HaloKind::ReduceShadow)
    traffic.turnIntoSums(sumTypesOf(request));
  return traffic;
}

std::shared_ptr<DeviceStage> stageOf(const HaloRequest &request) {
  std::vector<Resident> arrays;
  for (const HaloField &field : request.fields)
    arrays.push_back(field.resident());
  return std::make_shared<DeviceStage>(*request.device, std::move(arrays),
                                       transfersOf(request, /*staged=*/false), sumTypesOf(request));
}

void checkOwnersExecute(const Site *site, const HaloRequest &request, const HaloField &field) {
  if (request.executing.size() == world().size)
    return;
  const Stage stage = planOf(request, field, field.node, /*staged=*/false).stages.front();
  for (const Transfer &transfer : request.kind == HaloKind::Reflect ? stage.receives : stage.sends)
    if (const int owner = field.nodes[transfer.peer]; !request.executing.contains(owner))
      fail(site,
           "{} of '{}': the shadow mirrors elements of rank {}, which is outside the executing "
           "node set ({})",
           nameOf(request.kind), field.name, owner, request.executing.describe());
}

NodeSet membersOf(const HaloRequest &request) {
  const NodeSet &nodes = request.fields.front().nodes;
  if (std::any_of(request.fields.begin(), request.fields.end(),
                  [&](const HaloField &field) { return field.nodes != nodes; }))
    return request.executing;
  if (!nodes.contains(world().rank))
    return NodeSet::strided(world().rank, 1);
  return request.executing.size() == world().size ? nodes : nodes.intersect(request.executing);
}

/// The owner of the array's middle, which has neighbours on all sides if any node has.
int typicalNode(const Layout &layout) {
  if (layout.globalSize() == 0)
    return outside;
  PerDimension<Index> middle{};
  for (int d = 0; d < layout.rank(); ++d)
    middle[d] = layout.dimension(d).extent / 2;
  return layout.firstOwner(middle);
}

void describeSends(const HaloRequest &request, Situation &situation) {
  for (const HaloField &field : request.fields) {
    const int node = typicalNode(field.layout);
    const Stage diagonal = planOf(request, field, node, /*staged=*/false).stages.front();
    situation.addSends(diagonal, field.element.size);
    if (request.device) {
      situation.runs = static_cast<Index>(diagonal.sends.size());
      continue;
    }
    std::size_t stagedMessages = 0;
    for (const Stage &stage : planOf(request, field, node, /*staged=*/true).stages)
      stagedMessages += stage.sends.size();
    situation.hasCorners = situation.hasCorners || stagedMessages < diagonal.sends.size();
  }
}

std::size_t hostsOf(const NodeSet &members) {
  if (world().hostCount == 1 || members.size() == world().size)
    return world().hostCount;
  std::set<int> hosts;
  for (int position = 0; position < members.size(); ++position)
    hosts.insert(world().hostOf(members[position]));
  return hosts.size();
}

Situation situationOf(const HaloRequest &request, const NodeSet &members,
                      const HaloPolicy &policy) {
  Situation situation;
  const std::size_t hosts = hostsOf(members);
  situation.async = request.async;
  situation.onDevice = request.device != nullptr;
  situation.alone = members.size() == 1;
  situation.sharesMemory = hosts < static_cast<std::size_t>(members.size());
  situation.crossesHosts = !situation.alone && (hosts > 1 || !policy.allHostsShareMemory);
  situation.hasOneSided = oneSided() != nullptr;
  for (const Method *method : methods())
    if (request.async && method->servesAsync && !method->servesAsync(members))
      situation.unfitMethods.push_back(methodNamed(method->name));
  if (!situation.alone)
    describeSends(request, situation);
  return situation;
}

std::vector<int> neighborsOf(const HaloRequest &request) {
  const Traffic traffic = trafficOf(request, /*staged=*/false);
  std::vector<int> ranks;
  for (const PeerLink &link : traffic.rounds.front().links)
    ranks.push_back(link.peer);
  return ranks;
}

} // namespace

Resident HaloField::resident() const {
  const LocalSection section = layout.sectionOf(node);
  return {name, {0, section.size * element.size}, section.ownedCount() == 0};
}

const char *nameOf(HaloKind kind) {
  return kind == HaloKind::Reflect ? "reflect" : "reduce_shadow";
}

Schedule::Schedule(const Site *site, HaloRequest request, const HaloPolicy &policy)
    : wanted(std::move(request)), memberSet(membersOf(wanted)),
      forced(policy.settings.method.has_value()) {
  for (const HaloField &field : wanted.fields)
    checkOwnersExecute(site, wanted, field);
  if (wanted.device)
    stage = stageOf(wanted);
  candidates = candidatesFor(situationOf(wanted, memberSet, policy), policy.settings);
  callsByCandidate.resize(candidates.size());
  if (candidates.size() > 1)
    tuning = std::make_unique<Tuning>(static_cast<int>(candidates.size()), memberSet,
                                      neighborsOf(wanted), wanted.async);
  meter->timing = tuning || reportWanted();
  meter->threading.pinned = policy.settings.threads;
  use(site, 0);
}

// Frees one candidate's memory before the next takes any, so that tuning adds little to the peak.
void Schedule::dropCurrent(const Site *site) {
  constexpr std::int64_t leastBytesToFree = std::int64_t{256} << 10;
  const bool large = executor->volume().bytes >= leastBytesToFree;
  if (current == 0)
    favourite = std::move(executor);
  executor.reset();
  if (large && candidates[current].options.has(Option::DirectCopy))
    forgetPeerPages();
  if (!wanted.async)
    tuning->meetNeighbors(site); // their farewells come with them
  Channel::releaseClosed();
}

void Schedule::use(const Site *site, int candidate) {
  if (executor && candidate == current)
    return;
  if (executor)
    dropCurrent(site);
  current = candidate;
  const Choice &choice = candidates[candidate];
  if (candidate == 0 && favourite) {
    executor = std::move(favourite);
    return;
  }
  executor = std::make_unique<Executor>(
      stage ? stage->traffic : trafficOf(wanted, choice.options.has(Option::StagedCorners)), choice,
      memberSet, wanted.async, meter, stage);
  if (executor->obstacle().empty())
    return;
  if (forced)
    fail(site, "the method {} cannot work here: {}", methods()[choice.method]->name,
         executor->obstacle());
  if (tuning)
    tuning->tuner().veto(candidate);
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
  record.directive = nameOf(wanted.kind);
  for (const HaloField &field : wanted.fields)
    record.arrays += (record.arrays.empty() ? "" : ", ") + field.name;
  record.schedules = 1;
  record.seconds += meter->seconds;
  record.threads = meter->threading.used;
  if (stage)
    record.device = stage->staging.record();

  // Until the tuner has chosen, the candidate with the most calls is the one really used.
  const bool unfinished = tuning && !tuning->tuner().choice();
  const auto busiest = std::max_element(callsByCandidate.begin(), callsByCandidate.end());
  const Choice &choice = candidates[unfinished ? busiest - callsByCandidate.begin() : current];
  const Volume &volume = executor->volume();
  record.method = methods()[choice.method]->name;
  if (volume.hasLinksBeyond || volume.bytesBetweenHosts > 0)
    record.methodBetweenHosts = methods()[choice.betweenHosts]->name;
  record.setting = choice.setting();
  record.tuning = !tuning ? "none" : unfinished ? "unfinished" : "settled";
  record.describedCalls = volume.bytes > 0 || volume.hasLinksWithin ? record.calls : 0;
  for (std::size_t k = 0; tuning && k < candidates.size(); ++k)
    if (callsByCandidate[k] > 0)
      record.tried.push_back({candidates[k].name(), candidates[k].setting(), callsByCandidate[k],
                              tuning->tuner().agreedSeconds(static_cast<int>(k))});
  return record;
}

} // namespace penumbra::runtime
