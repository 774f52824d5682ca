#include "runtime/tiling/Queue.h"

#include "runtime/base/Threads.h"
#include "runtime/base/World.h"
#include "runtime/report/Report.h"
#include "runtime/tiling/Signals.h"
#include "runtime/transport/Channel.h"

#include <algorithm>
#include <cstring>

__thread xmprt_queue_state xmprt_queue;
int xmprt_is_watching = 0;

namespace penumbra::runtime {
namespace {

/// No id of a program's is this large.
constexpr Index overlapId = Index{1} << 40U;
constexpr std::size_t mostEntries = 256, mostOrders = 12;
/// A program that makes no exchange shows no steps. Its kernels run this many at a time.
constexpr std::size_t entriesWithoutSteps = 16;
constexpr int mostSmallKernels = 1000;

const Site *volatile runningKernel = nullptr;

/// What a kernel's loops would move if the cache kept each row while it is needed, and no longer.
Index bytesMoved(const Step &step, const Storages &storages) {
  std::map<std::pair<int, bool>, Index> bytesByUse;
  for (const NestAccess &access : step.accesses) {
    const View &view = storages[access.storage];
    Index bytes = view.strides[access.rank - 1];
    for (int d = 0; d < access.rank; ++d) {
      const auto &[axis, offsets] = access.dimensions[d];
      const Index stored = (d == 0 ? view.bytes.size() : view.strides[d - 1]) / view.strides[d];
      const bool isSwept = axis != noTileAxis && step.box[axis].size() > 1;
      bytes *= std::min(stored, isSwept ? step.box[axis].size() : offsets.size());
    }
    Index &most = bytesByUse[{access.storage.view, access.writes}];
    most = std::max(most, bytes);
  }
  Index total = 0;
  for (const auto &[use, bytes] : bytesByUse)
    total += bytes;
  return total;
}

} // namespace

Queue::Queue()
    : isReported(reportWanted()),
      current(waysFor(settings, caches, /*bytesPerNode=*/farAway, /*mayOverlap=*/false).front()) {
  current.overlaps = false;
  if (!mayOverlap)
    settings.overlaps.reset();
  xmprt_queue.is_wanted = 1;
}

Queue::~Queue() {
  xmprt_queue.is_wanted = xmprt_queue.is_pending = 0;
  for (auto &[kernel, record] : records) {
    kernel->site.cache = nullptr;
    addToReport(std::move(record));
  }
}

void Queue::beginStep(const Site *site, std::optional<WayTuning> &tuning, Index bytesPerNode) {
  if (!tuning)
    tuning.emplace(site,
                   waysFor(settings, caches, bytesPerNode, mayOverlap && world().hostCount > 1),
                   bytesPerNode);
  if (tuning->startsBatch() || tuning->way().overlaps != current.overlaps)
    run();
  tuning->beginStep(site, seconds);
  current = tuning->way();
  if (std::this_thread::get_id() == mainThread)
    xmprt_queue.is_wanted = isReported || tuning->isMeasuring() || !current.isAsWritten() ? 1 : 0;
}

bool Queue::wants(Index bytes) {
  if (steps.leader() || isReported || settings.height || !queued.empty() || bytes > caches.own / 2)
    return true;
  if (++smallKernels == mostSmallKernels)
    xmprt_queue.is_wanted = 0;
  return false;
}

Queue::Entry &Queue::addEntry(Step::Kind kind) {
  if (spareSteps.empty())
    spareSteps.emplace_back();
  queued.push_back(std::move(spareSteps.back()));
  spareSteps.pop_back();
  queued.back().reset(kind);
  entries.resize(std::max(entries.size(), queued.size()));
  xmprt_queue.is_pending = 1;
  return entries[queued.size() - 1];
}

Queue::Entry &Queue::addCall(xmprt_kernel &kernel, const void *arguments, const xmprt_range *box) {
  Entry &entry = addEntry(Step::Kind::Nest);
  entry.kernel = &kernel;
  entry.arguments.resize(kernel.argument_bytes / sizeof(Block) + 1);
  std::memcpy(entry.arguments.data(), arguments, kernel.argument_bytes);
  std::copy_n(box, kernel.loop_count, entry.box.begin());
  return entry;
}

Step &Queue::addKernel(xmprt_kernel &kernel, const void *arguments, const xmprt_range *box) {
  Entry &entry = addCall(kernel, arguments, box);
  entry.turns.reset();
  entry.isUndivided = false;
  Step &step = queued.back();
  step.leadsWithFirstAxis = (kernel.flags & XMPRT_LEADS_WITH_FIRST_AXIS) != 0;
  step.accumulates = (kernel.flags & XMPRT_ACCUMULATES) != 0;
  for (int k = 0; k < kernel.loop_count; ++k)
    step.box[entry.axes[k] = kernel.axes[k]] = {xmprt_low(box[k]), xmprt_high(box[k])};
  return step;
}

Step &Queue::addPart(xmprt_kernel &kernel, const void *arguments, const xmprt_range *box,
                     const Box &turns, const std::array<int, XMPRT_AXES> &axes, bool isUndivided) {
  Entry &entry = addCall(kernel, arguments, box);
  entry.axes = axes;
  entry.turns = turns;
  entry.isUndivided = isUndivided;
  Step &step = queued.back();
  step.leadsWithFirstAxis = axes[0] == 0;
  for (int k = 0; k < kernel.loop_count; ++k)
    if (axes[k] != noTileAxis)
      step.box[axes[k]] = turns[k];
  return step;
}

Step &Queue::addExchange(const Site *site, Schedule &schedule, const Addresses &arrays) {
  Entry &entry = addEntry(Step::Kind::Reflect);
  entry.kernel = nullptr;
  entry.site = site;
  entry.schedule = &schedule;
  entry.arrays = arrays;
  return queued.back();
}

void Queue::finishEntry() {
  if (queued.empty())
    return;
  const xmprt_kernel *kernel = entries[queued.size() - 1].kernel;
  if (current.isAsWritten() || (kernel && (kernel->flags & XMPRT_RUNS_AT_ONCE) != 0) ||
      queued.size() >= (steps.leader() ? mostEntries : entriesWithoutSteps))
    run();
}

QueueSize Queue::size() {
  constexpr Index leastBytesInStrip = 4096;
  QueueSize size;
  countedViews.clear();
  for (std::size_t k = 0; k < queued.size(); ++k) {
    const Step &step = queued[k];
    if (entries[k].kernel && (entries[k].kernel->flags & XMPRT_THREADED) != 0)
      size.threads = availableThreads();
    Index reach = 0;
    for (const NestAccess &access : step.accesses)
      for (int d = 0; d < access.rank; ++d) {
        const auto &[axis, offsets] = access.dimensions[d];
        const Index bytes = storages[access.storage].strides[d];
        if (axis == 1 && step.box[1].size() > size.columns) {
          size.columns = step.box[1].size();
          size.leastColumns = std::max<Index>(leastBytesInStrip / bytes, 8);
        }
        if (axis != 0 || step.box[0].size() <= offsets.size())
          continue;
        reach = std::max(reach, offsets.size() - 1);
        if (std::count(countedViews.begin(), countedViews.end(), access.storage.view) == 0) {
          countedViews.push_back(access.storage.view);
          size.bytesPerRow += bytes;
        }
      }
    size.reach += ceilDiv(reach, 2);
  }
  return size;
}

const std::vector<Action> &Queue::orderFor(const Tiling &tiling) {
  const auto found = std::find_if(orders.begin(), orders.end(), [&](const Order &order) {
    return order.tiling == tiling && order.steps == queued;
  });
  if (found != orders.end()) {
    orders.splice(orders.begin(), orders, found);
  } else {
    orders.push_front({queued, tiling, orderChain(queued, tiling)});
    orders.resize(std::min(orders.size(), mostOrders));
  }
  return orders.front().actions;
}

NestRecord &Queue::recordOf(xmprt_kernel &kernel) {
  if (!kernel.site.cache)
    kernel.site.cache =
        &records
             .emplace_back(&kernel, NestRecord{kernel.site.file, kernel.site.line, kernel.end_line})
             .second;
  return *static_cast<NestRecord *>(kernel.site.cache);
}

void Queue::runKernel(xmprt_kernel &kernel, const void *arguments, const xmprt_range *box,
                      bool isUndivided) {
  const double began = isReported ? now() : 0;
  // The functions that it calls must neither test their accesses nor queue anything.
  const int wasOpen = std::exchange(xmprt_queue.is_open, 0),
            wasWatching = std::exchange(xmprt_is_watching, 0);
  nameKernelOnFault(&runningKernel);
  runningKernel = &kernel.site;
  kernel.run(arguments, box);
  xmprt_queue.is_open = wasOpen;
  xmprt_is_watching = wasWatching;
  runningKernel = nullptr;
  if (!isReported)
    return;
  const double taken = now() - began;
  recordOf(kernel).seconds += taken;
  recordOf(kernel).undividedSeconds += isUndivided ? taken : 0;
}

void Queue::runPiece(const Entry &entry, const Box &piece) {
  xmprt_kernel &kernel = *entry.kernel;
  std::array<xmprt_range, XMPRT_AXES> box = entry.box;
  for (int k = 0; k < kernel.loop_count; ++k) {
    const Interval along =
        entry.axes[k] == noTileAxis ? entry.turns.value_or(piece)[k] : piece[entry.axes[k]];
    box[k] = entry.turns ? xmprt_slice_of(box[k], along.begin, along.end)
                         : xmprt_within(box[k], along.begin, along.end);
  }
  runKernel(kernel, entry.arguments.data(), box.data(), entry.isUndivided);
}

void Queue::countCalls(const Tiling &tiling) {
  for (std::size_t k = 0; k < queued.size(); ++k) {
    if (!entries[k].kernel)
      continue;
    NestRecord &record = recordOf(*entries[k].kernel);
    record.calls += entries[k].turns ? 0 : 1;
    record.bytes += bytesMoved(queued[k], storages);
    if (tiling.height > 0 && queued.size() > 1) {
      record.tiledCalls = std::min(record.tiledCalls + 1, record.calls);
      record.tileRows = tiling.height;
      record.tileColumns = tiling.width < farAway ? tiling.width : 0;
      record.tileSteps = current.depth;
    }
  }
}

void Queue::run() {
  if (queued.empty())
    return;
  const double began = now();
  xmprt_queue.is_pending = 0;
  storages.joinOverlapping(queued);
  const Tiling tiling =
      queued.size() > 1 ? current.tilingFor(size()) : Tiling{0, farAway, current.overlaps};
  if (isReported)
    countCalls(tiling);
  for (const Action &action : orderFor(tiling)) {
    const Entry &entry = entries[action.step];
    if (action.kind == Action::Kind::Run) {
      runPiece(entry, action.box);
      if (anyPending())
        progressPending();
      continue;
    }
    const AtSite at(entry.site);
    if (action.kind == Action::Kind::Wait)
      waitForId(entry.site, overlapId);
    else
      entry.schedule->call(entry.site, entry.arrays,
                           action.kind == Action::Kind::Start ? overlapId : XMPRT_NONE);
  }
  Channel::releaseClosed();
  std::move(queued.rbegin(), queued.rend(), std::back_inserter(spareSteps));
  queued.clear();
  storages.clear();
  seconds += now() - began;
}

void Queue::runAlone(xmprt_kernel &kernel, const void *arguments, const xmprt_range *box) {
  if (isReported)
    ++recordOf(kernel).calls;
  runPart(kernel, arguments, box, /*isUndivided=*/false);
}

void Queue::runPart(xmprt_kernel &kernel, const void *arguments, const xmprt_range *box,
                    bool isUndivided) {
  run();
  const bool isTimed = xmprt_queue.is_wanted != 0;
  const double began = isTimed ? now() : 0;
  runKernel(kernel, arguments, box, isUndivided);
  seconds += isTimed ? now() - began : 0;
}

void Queue::runAlone(const Site *site, Schedule &schedule, const Addresses &arrays) {
  run();
  schedule.call(site, arrays, current.overlaps ? overlapId : XMPRT_NONE);
  if (current.overlaps)
    waitForId(site, overlapId);
  Channel::releaseClosed();
}

void startQueue() { startService<Queue>(); }

void runQueue() {
  if (xmprt_queue.is_pending != 0)
    service<Queue>().run();
}

} // namespace penumbra::runtime

using namespace penumbra::runtime;

void xmprt_run_queue() { runQueue(); }

void xmprt_touch(xmprt_index start, std::size_t size, int writes) {
  auto &queue = service<Queue>();
  if (queue.storages.conflictsWith({start, start + static_cast<Index>(size)}, writes != 0))
    queue.run();
}
