// Runs a chain: one pass over its statements to note its nests and exchanges, then as many as it
// takes to carry out their new order. In a pass, each of them gets at most one action.
#include "runtime/tiling/Chains.h"

#include "runtime/arrays/Binding.h"
#include "runtime/base/Runtime.h"
#include "runtime/base/Threads.h"
#include "runtime/reflect/Recorded.h"
#include "runtime/reflect/Reflect.h"
#include "runtime/report/Report.h"
#include "runtime/tiling/ChainTuning.h"
#include "runtime/tiling/Storages.h"
#include "xmprt/optimize.h"

#include <algorithm>
#include <atomic>
#include <deque>

__thread int xmprt_pass = XMPRT_WHOLE_PASS;

namespace penumbra::runtime {
namespace {

/// No id of a program's is this large.
constexpr Index overlapId = Index{1} << 40U;

/// Along one dimension. An exchange writes the layers beyond the block, and reads the block's
/// edges.
void narrowToUnaffected(const Dimension &dimension, int coordinate, HaloWidth width,
                        Interval &toRead, Interval &toWrite) {
  if (width.isZero() || (!width.periodic && dimension.distribution.nodeCount() == 1))
    return;
  const Stripes owned = dimension.owned(coordinate);
  if (dimension.shadow.full || owned.empty()) {
    toRead = toWrite = {};
    return;
  }
  const Interval own = owned.hull(), block = dimension.distribution.owned(coordinate).hull();
  const Interval bounds = dimension.distribution.bounds();
  if (width.periodic || block.begin > bounds.begin) {
    toRead.begin = width.below > 0 ? own.begin : toRead.begin;
    toWrite.begin = own.begin + width.above;
  }
  if (width.periodic || block.end < bounds.end) {
    toRead.end = width.above > 0 ? own.end : toRead.end;
    toWrite.end = own.end - width.below;
  }
}

/// What one site keeps from run to run.
struct SiteState {
  Site *site;
  std::array<std::optional<ChainTuning>, 2> tunings; // by whether the run is collective
  std::vector<Step> orderedSteps;
  Tiling orderedTiling;
  std::vector<Action> actions;
};

} // namespace
} // namespace penumbra::runtime

using namespace penumbra::runtime;

/// The one run in progress. A chain that begins inside it is just part of it.
struct xmprt_chain {
public:
  ~xmprt_chain();

  ChainSettings settings = ChainSettings::fromEnvironment();
  std::deque<SiteState> states;
  std::atomic<bool> isBusy{false};

  void begin(Site *at, unsigned flags) {
    site = at;
    if (!site->cache)
      site->cache = &states.emplace_back(SiteState{site, {}, {}, {}, {}});
    state = static_cast<SiteState *>(site->cache);
    mayTile = (flags & XMPRT_SEVERAL_NESTS) != 0;
    isCollective = (flags & XMPRT_COLLECTIVE) != 0 && executingSet().size() == world().size;
    if (tuning())
      way = tuning()->beginRun(site);
    if (tuning() && way.isAsWritten())
      return;
    xmprt_pass = XMPRT_NOTING_PASS;
    steps.clear();
    loops.clear();
    storages.clear();
    largestExchanged = 0;
    isThreaded = false;
  }

  bool repeat() {
    if (xmprt_pass == XMPRT_NOTING_PASS)
      order();
    else if (xmprt_pass == XMPRT_PIECE_PASS && anyPending())
      progressPending();
    position = 0;
    if (xmprt_pass == XMPRT_PIECE_PASS && next < state->actions.size())
      return true;
    xmprt_pass = XMPRT_WHOLE_PASS;
    tuning()->endRun();
    return false;
  }

  void noteNest(int loopCount, const int *axes, const xmprt_range *ranges, int accessCount,
                const xmprt_nest_access *accesses, unsigned flags) {
    Step &step = steps.emplace_back();
    step.kind = Step::Kind::Nest;
    step.leadsWithFirstAxis = (flags & XMPRT_LEADS_WITH_FIRST_AXIS) != 0;
    step.accumulates = (flags & XMPRT_ACCUMULATES) != 0;
    isThreaded = isThreaded || (flags & XMPRT_THREADED) != 0;
    loops.emplace_back(axes, axes + loopCount);
    for (int k = 0; k < loopCount; ++k)
      step.box[axes[k]] = xmprt_is_empty(ranges[k]) != 0
                              ? Interval{}
                              : Interval{xmprt_low(ranges[k]), xmprt_high(ranges[k])};
    for (int k = 0; k < accessCount; ++k) {
      const auto &[field, writes, dimensions] = accesses[k];
      NestAccess access{storages.idOf(field), writes != 0,
                        static_cast<const Array &>(*field.array).rank()};
      for (int d = 0; d < access.rank; ++d) {
        const auto [axis, low, high] = dimensions[d];
        const Index first = low == XMPRT_NONE ? -farAway : low;
        access.dimensions[d] = {axis,
                                {first, high == XMPRT_NONE ? farAway : std::max(first, high) + 1}};
      }
      step.accesses.push_back(access);
    }
  }

  void noteExchange(const Site *at, int count, const xmprt_field *fields, const xmprt_halo *halos) {
    Step &step = steps.emplace_back();
    loops.emplace_back();
    step.kind = count > 0 ? Step::Kind::Reflect : Step::Kind::Nothing;
    for (int k = 0; k < count; ++k) {
      const HaloWidths widths =
          extentOf(at, fields[k], halos[k].widths, halos[k].flags, false).widths;
      const BoundArray array = bind(at, fields[k]);
      const LocalSection section = array.layout.sectionOf(array.node);
      UnaffectedCells unaffected{storages.idOf(fields[k])};
      unaffected.toRead.fill(everywhere);
      unaffected.toWrite.fill(everywhere);
      for (int d = 0; d < section.rank && section.size > 0; ++d)
        narrowToUnaffected(array.layout.dimension(d), section.coordinates[d], widths[d],
                           unaffected.toRead[d], unaffected.toWrite[d]);
      step.unaffected.push_back(unaffected);
      if (array.nodes.size() == world().size)
        largestExchanged = std::max(largestExchanged,
                                    array.layout.globalSize() / world().size * array.element.size);
    }
  }

  /// The action of the step that the pass has come to, or null.
  const Action *take() {
    const int step = position++;
    const std::vector<Action> &actions = state->actions;
    return next < actions.size() && actions[next].step == step ? &actions[next++] : nullptr;
  }

  /// Called before a step, and at the end of a pass, so never while a nest runs.
  void waitIfDue() {
    for (; next < state->actions.size() && state->actions[next].kind == Action::Kind::Wait; ++next)
      waitForId(site, overlapId);
  }

  void cut(const Action &action, xmprt_range *ranges) const {
    const std::vector<int> &axes = loops[action.step];
    for (std::size_t k = 0; k < axes.size(); ++k)
      ranges[k] = xmprt_within(ranges[k], action.box[axes[k]].begin, action.box[axes[k]].end);
  }

private:
  std::optional<ChainTuning> &tuning() { return state->tunings[isCollective ? 1 : 0]; }

  void order() {
    if (!tuning()) {
      // Nodes may differ in which nests they come to, but not in the exchanges that span them all.
      tuning().emplace(settings, isCollective ? largestExchanged : storages.largest(), mayTile,
                       isCollective);
      way = tuning()->beginRun(site);
    }
    storages.joinOverlapping(steps);
    const Tiling tiling = way.tilingFor(size());
    if (steps != state->orderedSteps || !(tiling == state->orderedTiling)) {
      state->actions = orderChain(steps, tiling);
      state->orderedSteps = steps;
      state->orderedTiling = tiling;
    }
    next = 0;
    xmprt_pass = XMPRT_PIECE_PASS;
  }

  ChainSize size() const {
    constexpr Index leastBytesPerColumn = 128;
    ChainSize size{0, 0, 0, isThreaded ? availableThreads() : 1};
    std::vector<int> counted;
    for (const Step &step : steps) {
      Index reach = 0;
      for (const NestAccess &access : step.accesses)
        for (int d = 0; d < access.rank; ++d) {
          const auto &[axis, offsets] = access.dimensions[d];
          const Index bytes = storages.strideInBytes(access.storage, d);
          if (axis == 1 && bytes >= leastBytesPerColumn)
            size.columns = std::max(size.columns, step.box[1].size());
          if (axis != 0 || step.box[0].size() <= offsets.size())
            continue;
          reach = std::max(reach, offsets.size() - 1);
          if (std::find(counted.begin(), counted.end(), access.storage.view) == counted.end()) {
            counted.push_back(access.storage.view);
            size.bytesPerRow += bytes;
          }
        }
      size.reach += ceilDiv(reach, 2);
    }
    return size;
  }

  Site *site = nullptr;
  SiteState *state = nullptr;
  bool isCollective = false, mayTile = false, isThreaded = false;
  Way way;

  std::vector<Step> steps;
  std::vector<std::vector<int>> loops; // the axes of each step's loops
  Storages storages;
  Index largestExchanged = 0;

  int position = 0;     // of the pass, among the steps
  std::size_t next = 0; // among the actions
};

xmprt_chain::~xmprt_chain() {
  for (const SiteState &each : states) {
    each.site->cache = nullptr;
    for (const std::optional<ChainTuning> &tuned : each.tunings)
      if (tuned) {
        ChainRecord record = tuned->record();
        record.file = each.site->file;
        record.line = each.site->line;
        addToReport(std::move(record));
      }
  }
}

void penumbra::runtime::startChains() { startService<xmprt_chain>(); }

xmprt_chain *xmprt_begin_chain(xmprt_site *site, unsigned flags) {
  auto *chain = findService<xmprt_chain>();
  if (!chain || chain->isBusy.exchange(true, std::memory_order_acquire))
    return nullptr;
  chain->begin(site, flags);
  return chain;
}

int xmprt_repeat_chain(xmprt_chain *running) {
  if (running && xmprt_pass == XMPRT_PIECE_PASS)
    running->waitIfDue();
  if (!running || running->repeat())
    return running ? 1 : 0;
  running->isBusy.store(false, std::memory_order_release);
  return 0;
}

int xmprt_note_nest(int loop_count, const int *axes, const xmprt_range *ranges, int access_count,
                    const xmprt_nest_access *accesses, unsigned flags) {
  service<xmprt_chain>().noteNest(loop_count, axes, ranges, access_count, accesses, flags);
  return 0;
}

int xmprt_take_piece(xmprt_range *ranges) {
  service<xmprt_chain>().waitIfDue();
  const Action *action = service<xmprt_chain>().take();
  if (action)
    service<xmprt_chain>().cut(*action, ranges);
  return action ? 1 : 0;
}

void xmprt_exchange(xmprt_site *site, int count, const xmprt_field *fields, const xmprt_halo *halos,
                    int *is_done, xmprt_index async) {
  if (xmprt_pass == XMPRT_PIECE_PASS) {
    service<xmprt_chain>().waitIfDue();
    if (const Action *action = service<xmprt_chain>().take())
      exchangeHalos(site, count, fields, halos,
                    action->kind == Action::Kind::Start ? overlapId : XMPRT_NONE);
    return;
  }
  const bool isDue = !is_done || std::exchange(*is_done, 1) == 0;
  if (xmprt_pass == XMPRT_NOTING_PASS)
    service<xmprt_chain>().noteExchange(site, isDue ? count : 0, fields, halos);
  else if (isDue)
    exchangeHalos(site, count, fields, halos, async);
}
