// Runs one call of a nest: inspect, plan, exchange, this rank's part, and the results.
#include "runtime/serial/Serial.h"

#include "runtime/base/Settings.h"
#include "runtime/base/World.h"
#include "runtime/collectives/Collectives.h"
#include "runtime/outside/Outside.h"
#include "runtime/report/Report.h"
#include "runtime/tiling/Queue.h"

int xmprt_divides_always = 0, xmprt_wants_small_work = 0;

namespace penumbra::runtime::serial {
namespace {

using Parallelism = Footprint::Parallelism;

/// What an exchange costs, as the bytes that a nest could touch in that time.
constexpr double exchangeOnHost = 128 << 10, exchangeBetweenHosts = 1 << 20;
/// A rank whose part takes longer than so many exchanges has little to gain from deep halos.
constexpr double mostExchangesToDeepen = 8;
/// A plan that recurs gets the tuner. After so many calls that gained nothing, a nest asks less
/// often.
constexpr int usesBeforeTuning = 2, mostWastedCalls = 64;
/// In bytes touched: the work that hides an inspection and a new plan.
constexpr double workToPlanFor = 4 << 20;

using Ranges = std::array<xmprt_range, XMPRT_AXES>;

Ranges rangesOf(const xmprt_kernel &kernel, const xmprt_range *box, const OrdinalBox &part) {
  Ranges ranges{};
  for (int k = 0; k < kernel.loop_count; ++k)
    ranges[k] = xmprt_slice_of(box[k], part[k].begin, part[k].end);
  return ranges;
}

bool isEmpty(const OrdinalBox &box) {
  return std::any_of(box.begin(), box.end(), [](Interval along) { return along.empty(); });
}

/// As a time loop does, or `history[t] = energy(u)`. It does not depend on the number of ranks,
/// since it decides where an exact sum is rounded.
bool yieldsToInnerNests(const Footprint &footprint, bool isForced) {
  constexpr double leastWork = exchangeOnHost / 8, leastForcedWork = 256;
  return (footprint.loopCount == 0 || !footprint.hasParallelLoop()) &&
         footprint.work / static_cast<double>(footprint.counts[0]) >=
             (isForced ? leastForcedWork : leastWork);
}

/// Null unless a report is wanted.
NestRecord *recordOf(xmprt_kernel &kernel) {
  return reportWanted() ? &service<Queue>().recordOf(kernel) : nullptr;
}

struct SmallTiles {
  const xmprt_kernel &kernel;
  const void *arguments;

  static void run(const void *given, const xmprt_range *box) {
    const auto &[kernel, arguments] = *static_cast<const SmallTiles *>(given);
    runInSmallTiles(kernel, arguments, box);
  }
};

} // namespace

Serial::Serial()
    : memory(*new Memory),
      setting(choiceSetting<Setting>(
                  "XMP_DIVIDE",
                  {{"auto", Setting::Auto}, {"always", Setting::Always}, {"never", Setting::Never}})
                  .value_or(Setting::Auto)),
      calls(memory) {
  xmprt_divides_always = setting == Setting::Always ? 1 : 0;
  xmprt_times_loops = reportWanted() ? 1 : 0;
  beforeOutsideCall = runQueue;
  takeOverFree(memory);
}

Serial::~Serial() {
  beforeOutsideCall = nullptr;
  xmprt_queue.is_open = xmprt_is_watching = xmprt_has_strips_to_retire = xmprt_times_loops = 0;
  for (auto &[nest, state] : nests)
    nest->state = nullptr;
}

void Serial::runNow(const Work &work, const OrdinalBox &part) {
  if (isEmpty(part))
    return;
  results.moveTo(part[0].begin, work.call.inspection.steps);
  service<Queue>().runPart(work.kernel, work.arguments,
                           rangesOf(work.kernel, work.box, part).data(), !work.plan.division);
  results.noteRunTo(part[0].end);
}

void Serial::runOrQueue(const Work &work, const OrdinalBox &part) {
  auto &queue = service<Queue>();
  CallPlan &plan = work.plan;
  const Footprint &footprint = plan.footprint->footprint;
  const Site *site = &work.kernel.site;
  if (plan.messages)
    queue.noteExchange(site, [&] {
      Index largest = 0;
      for (const Access &access : footprint.accesses)
        largest = std::max(largest, access.hull().size());
      return largest / world().size;
    });
  const bool mayQueue = xmprt_queue.is_wanted != 0 && !hasRunningVariables;
  if (mayQueue && plan.queuedGeneration != memory.objects.generation) {
    memory.objects.generation += calls.shapes.learnFrom(footprint, memory.objects) ? 1 : 0;
    plan.queued = calls.shapes.describe(
        footprint, part, plan.call ? plan.call->before : Transfers(), memory.objects);
    plan.queuedGeneration = memory.objects.generation;
  }
  const QueuedCall &queued = plan.queued;
  if (!mayQueue || !queued.isQueueable || !queue.wants(queued.largestBytes / world().size)) {
    queue.run();
    if (plan.messages)
      queue.runAlone(site, plan.messages->schedule(), plan.messages->addresses(memory.objects));
    return runNow(work, part);
  }

  if (plan.messages) {
    Step &step = queue.addExchange(site, plan.messages->schedule(),
                                   plan.messages->addresses(memory.objects));
    for (UnaffectedCells cells : queued.unaffected) {
      cells.storage = queue.storages.add(queued.views[cells.storage.view], /*writes=*/true);
      step.unaffected.push_back(cells);
    }
  }
  for (const auto &[ordinals, accesses, anchors] : queued.parts) {
    Step &step =
        queue.addPart(work.kernel, work.arguments, work.box, ordinals, queued.axes, !plan.division);
    for (std::size_t axis = 0; axis < anchors.size(); ++axis)
      if (const std::optional<Index> at = anchors[axis])
        step.box[axis] = {*at, *at + 1};
    step.accumulates = results.keepOrder();
    for (NestAccess access : accesses) {
      access.storage = queue.storages.add(queued.views[access.storage.view], access.writes);
      step.accesses.push_back(access);
    }
  }
  for (const Interval bytes : work.call.plainReads)
    queue.storages.addPlainRead(bytes);
  if (results.any() || work.call.readsStack)
    queue.run();
  else
    queue.finishEntry();
}

void Serial::runPipeline(const Work &work, const OrdinalBox &part) {
  const SmallTiles tiles{work.kernel, work.arguments};
  xmprt_kernel tiled = work.kernel;
  tiled.run = SmallTiles::run;
  const Work inTiles{tiled, &tiles, work.box, work.call, work.plan};
  const auto runBlock = [&](Interval ordinals, bool inSmallTiles) {
    runNow(inSmallTiles ? inTiles : work, {part[0], ordinals, part[2]});
  };
  work.plan.pipeline.run(&work.kernel.site, work.plan.footprint->footprint, *work.plan.division,
                         memory.objects, std::ref(runBlock));
}

void Serial::runInTurn(const Work &work, const OrdinalBox &part) {
  CallPlan &plan = work.plan;
  const Site *site = &work.kernel.site;
  const Footprint &footprint = plan.footprint->footprint;
  if (!plan.turn) {
    const bool hasFlow = footprint.parallelism[0] != Parallelism::Full;
    plan.turn.emplace(site, footprint, *plan.division,
                      Interval{0, hasFlow ? footprint.counts[1] : 0});
  }
  const PipelineBlock &block = *plan.turn;
  const int own = plan.division->positionOf(world().rank);
  // A rank must take its values before it joins the broadcast that their sender waits for.
  const bool passesSums = results.needAllBefore();
  for (int position = 0; position < world().size; ++position) {
    if (position == own) {
      if (block.before)
        block.before->run(memory.objects);
      runNow(work, part);
    }
    if (passesSums)
      results.takeSerialSumsOf(site, plan.division->positionOf(position));
    if (position == own && block.after)
      block.after->run(memory.objects);
  }
}

/// An exact sum must not round differently for being asked less often on fewer ranks.
void Serial::noteWaste(xmprt_serial_nest &nest, NestState &state, bool isWasted) const {
  state.wastedCalls = isWasted ? state.wastedCalls + 1 : 0;
  if (state.wastedCalls < mostWastedCalls || setting == Setting::Always || results.hasExactSums())
    return;
  state.wastedCalls = 0;
  nest.least_iterations = std::min(4 * nest.least_iterations + 4, INT64_MAX / 8);
}

/// Null if the nest must take the plain path.
const InspectedCall *Serial::describeCall(xmprt_serial_nest &nest, NestState &state,
                                          const xmprt_range *box, const Index *inputs,
                                          xmprt_result *given, int resultCount) {
  variables.clear();
  for (int k = 0; k < resultCount; ++k)
    variables.push_back(bytesAt(given[k].address, given[k].size));
  const InspectedCall &call = calls.inspect(state, nest, box, inputs, variables);
  const char *obstacle = call.obstacle;
  hasRunningVariables = false;
  for (const xmprt_result *result = given; result != given + resultCount; ++result) {
    hasRunningVariables = hasRunningVariables || result->kind == XMPRT_RESULT_RUNNING;
    if (!obstacle && result->kind == XMPRT_RESULT_RUNNING && !call.inspection.steps[result->link])
      obstacle = "a running index does not move by a fixed step";
    if (result->kind != XMPRT_RESULT_SCRATCH)
      xmprt_before_use(result->address, result->size, XMPRT_STORES);
  }
  if (!obstacle)
    return &call;
  if (NestRecord *record = recordOf(*nest.kernel)) {
    ++record->calls;
    record->obstacle = obstacle;
  }
  noteWaste(nest, state, true);
  return nullptr;
}

void Serial::runWhole(const Work &work) {
  NestRecord *record = recordOf(work.kernel);
  const double began = record ? service<Queue>().clockOutside() : 0;
  memory.fetch(work.plan.fetched);
  if (record) {
    const double seconds = service<Queue>().clockOutside() - began;
    record->obstacle = work.plan.obstacle;
    record->seconds += seconds;
    record->undividedSeconds += seconds;
  }
  runOrQueue(work, work.plan.footprint->footprint.box());
  results.finishWhole();
  if ((work.kernel.flags & XMPRT_THREADED) != 0)
    results.takeAllOfFirstRank(&work.kernel.site);
  memory.noteNest(memory.owners(), false);
}

void Serial::runDivided(const Work &work) {
  auto &queue = service<Queue>();
  CallPlan &plan = work.plan;
  const Site *site = &work.kernel.site;
  if (plan.call->hasTransfers && plan.uses <= usesBeforeTuning) {
    queue.run();
    plan.messages = plan.uses < usesBeforeTuning
                        ? std::make_unique<Messages>(site, plan.call->before)
                        : std::make_unique<Messages>(site, *plan.call);
  }
  const Footprint &footprint = plan.footprint->footprint;
  const Division &division = *plan.division;
  const OrdinalBox part = division.workOf(footprint, world().rank);
  if (division.positionOf(world().rank) > 0)
    results.startLaterPart();
  if (division.parallelism == Parallelism::Full) {
    runOrQueue(work, part);
  } else {
    queue.run();
    if (plan.messages)
      queue.runAlone(site, plan.messages->schedule(), plan.messages->addresses(memory.objects));
    division.parallelism == Parallelism::Pipeline ? runPipeline(work, part) : runInTurn(work, part);
  }
  results.moveTo(footprint.counts[0], work.call.inspection.steps);
  if (results.any()) {
    queue.run();
    results.combine(site, division, !isEmpty(part));
  }
  memory.noteNest(plan.after, plan.footprint->writesText);
}

bool Serial::run(xmprt_serial_nest &nest, const void *arguments, const xmprt_range *box,
                 const Index *inputs, xmprt_result *given, int resultCount) {
  const Site *site = &nest.kernel->site;
  const AtSite at(site);
  const KeptErrno kept;
  if (!nest.state)
    nest.state = &nests.emplace_back(&nest, NestState()).second;
  auto &state = *static_cast<NestState *>(nest.state);
  calls.trim();
  results.begin(given, resultCount);
  const InspectedCall *call = describeCall(nest, state, box, inputs, given, resultCount);
  if (!call || (nest.has_inner_nests != 0 &&
                yieldsToInnerNests(call->footprint->footprint, setting == Setting::Always)))
    return false;

  const double bytes = call->footprint->footprint.work;
  const double exchangeCost = world().hostCount > 1 ? exchangeBetweenHosts : exchangeOnHost;
  const bool isLatencyBound =
      world().hostCount > 1 && bytes < mostExchangesToDeepen * exchangeCost * world().size;
  const bool mayHaveRim =
      !results.any() && !hasRunningVariables && (haloDepth.isForced() || isLatencyBound);
  const DivisionPolicy policy{setting == Setting::Always,
                              setting == Setting::Never,
                              results.keepOrder(),
                              results.needAllBefore(),
                              exchangeCost,
                              mayHaveRim ? haloDepth.forCall(site) : 1};
  CallPlan &plan = calls.planFor(*call, policy);
  noteWaste(nest, state,
            ++plan.uses == 1
                ? bytes < workToPlanFor
                : !plan.division && plan.fetched.empty() && bytes < exchangeOnHost / 8);
  notePassed(plan.footprint->hash);
  if (NestRecord *record = recordOf(*nest.kernel)) {
    ++record->calls;
    record->dividedCalls += plan.division ? 1 : 0;
  }
  if (mayHaveRim && plan.division && plan.call->hasTransfers && plan.uses == usesBeforeTuning)
    haloDepth.noteLatency(site, plan.call->mostBytes);
  const Work work{*nest.kernel, arguments, box, *call, plan};
  plan.division ? runDivided(work) : runWhole(work);
  return true;
}

void startSerial() {
  if ((programNeeds() & XMPRT_NEEDS_SERIAL) != 0)
    startService<Serial>();
}

} // namespace penumbra::runtime::serial

int xmprt_run_nest(xmprt_serial_nest *nest, const void *arguments, const xmprt_range *box,
                   const xmprt_index *inputs, int result_count, xmprt_result *results) {
  using penumbra::runtime::serial::Serial;
  return penumbra::runtime::service<Serial>().run(*nest, arguments, box, inputs, results,
                                                  result_count)
             ? 1
             : 0;
}
