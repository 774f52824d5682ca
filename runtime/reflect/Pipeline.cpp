// A sweep that updates arrays in place, run block by block of one loop:
//
//   node 0   [0]>[1]>[2]>[3]          After each block a node sends its part of a reflect: the
//   node 1       [0]>[1]>[2]>[3]      sides that mirror earlier iterations, at the indices that
//   node 2           [0]>[1]>[2]>[3]  the block has written. Before it, the node receives its own.
//
// Every node goes through every block, whether it has iterations there or not. A node waits only
// for an earlier node's same block, or for a later node's earlier block, so none waits for ever.
#include "runtime/arrays/Binding.h"
#include "runtime/base/Runtime.h"
#include "runtime/base/World.h"
#include "runtime/exchange/Pipelining.h"
#include "runtime/plan/HaloPlan.h"
#include "runtime/report/Report.h"
#include "xmprt/optimize.h"

#include <list>
#include <map>

struct xmprt_pipeline {};

namespace penumbra::runtime {
namespace {

/// Per nest and executing set. Each member sees every call of its set, so all drop the same one.
constexpr std::ptrdiff_t mostPipelines = 32;

struct SweptArray {
  SweptArray(const BoundArray &array, const xmprt_swept_array &swept)
      : name(array.name), layout(array.layout), nodes(array.nodes), node(array.node),
        elementSize(array.element.size),
        corners((swept.halo.flags & XMPRT_ORTHOGONAL) != 0 ? Corners::Skipped : Corners::Diagonal),
        dimension(swept.dimension), low(swept.low), high(swept.high) {
    for (int d = 0; d < layout.rank(); ++d)
      widths[d] = widthFrom(swept.halo.widths[d]);
  }

  bool isMappedLike(const BoundArray &array) const {
    return layout == array.layout && nodes == array.nodes && elementSize == array.element.size;
  }

  Stage planAfter(xmprt_range block) const {
    const Interval written{xmprt_low(block) + low, xmprt_high(block) + high};
    return planReflectWithin(layout, node, widths, corners, dimension, written);
  }

  std::string name;
  Layout layout;
  NodeSet nodes;
  int node;
  Index elementSize;
  HaloWidths widths;
  Corners corners;
  int dimension;
  Index low, high;
};

struct Block {
  xmprt_range range;
  std::unique_ptr<Schedule> before, after; // null if there is nothing to pass
};

/// One nest's pipeline for one range, mapping and executing set.
class Pipeline : public xmprt_pipeline {
public:
  Pipeline(const Site *site, xmprt_range range, int count, const xmprt_swept_array *swept,
           bool mayTune)
      : site(site), range(range) {
    for (int k = 0; k < count; ++k)
      arrays.emplace_back(bind(site, swept[k].field), swept[k]);
    if (mayTune && isPassedOn())
      tuning.emplace(site,
                     fmt::format("{} turns of {}, on {}", xmprt_length(range),
                                 describeExtents(arrays.front().layout.extents()),
                                 members.describe()),
                     members, /*mayTile=*/false);
  }
  Pipeline(const Pipeline &) = delete;
  Pipeline &operator=(const Pipeline &) = delete;

  ~Pipeline() {
    if (!reportWanted())
      return;
    HaloRecord record;
    for (const auto &[count, blocks] : blocksByCount)
      for (const Block &block : blocks)
        for (const Schedule *schedule : {block.before.get(), block.after.get()})
          if (schedule)
            record.addSchedule(schedule->record());
    record.file = site->file;
    record.line = site->line;
    record.directive = "pipeline";
    record.calls = sweeps;
    record.schedules = 1;
    for (const SweptArray &array : arrays)
      record.arrays += (record.arrays.empty() ? "" : ", ") + array.name;
    addToReport(std::move(record));
  }

  bool isForExecutingSet() const { return members == executingSet(); }

  bool isFor(xmprt_range other, const xmprt_swept_array *swept) const {
    return isForExecutingSet() && range.xmp_first == other.xmp_first &&
           range.xmp_end == other.xmp_end && range.xmp_step == other.xmp_step &&
           std::equal(arrays.begin(), arrays.end(), swept, [&](const auto &own, const auto &given) {
             return own.isMappedLike(bind(site, given.field));
           });
  }

  void begin(const xmprt_swept_array *swept) {
    addresses.clear();
    for (std::size_t k = 0; k < arrays.size(); ++k)
      addresses.push_back(static_cast<std::byte *>(bind(site, swept[k].field).data));
    blocksPerRank = tuning ? tuning->beginSweep().blocksPerRank : 1;
    if (blocksByCount[blocksPerRank].empty())
      blocksByCount[blocksPerRank] = planBlocks();
    begun = 0;
    ++sweeps;
  }

  bool next() {
    const AtSite at(site);
    if (begun > 0 && current().after)
      current().after->call(site, addresses, XMPRT_NONE);
    if (begun == blocksByCount[blocksPerRank].size()) {
      if (tuning)
        tuning->endSweep();
      return false;
    }
    ++begun;
    if (current().before)
      current().before->call(site, addresses, XMPRT_NONE);
    return true;
  }

  const Block &current() const { return blocksByCount.at(blocksPerRank)[begun - 1]; }

private:
  /// Whether any new value goes from one node to another.
  bool isPassedOn() const {
    for (const SweptArray &array : arrays)
      for (int d = 0; d < array.layout.rank(); ++d)
        if (!array.widths[d].isZero() && array.layout.dimension(d).distribution.nodeCount() > 1)
          return !xmprt_is_empty(range);
    return false;
  }

  std::vector<Block> planBlocks() const {
    std::vector<Block> blocks;
    if (!isPassedOn()) {
      blocks.push_back({range, nullptr, nullptr});
      return blocks;
    }
    const Index turns = xmprt_length(range);
    const Index length = ceilDiv(turns, blocksPerRank * arrays.front().layout.grid().size());
    for (Index first = 0; first < turns; first += length)
      blocks.push_back(planBlock(xmprt_slice_of(range, first, std::min(first + length, turns))));
    return blocks;
  }

  Block planBlock(xmprt_range block) const {
    Traffic incoming, outgoing;
    int number = 0;
    for (const SweptArray &array : arrays) {
      const Stage stage = array.planAfter(block);
      incoming.add({{{{}, stage.receives, {}}}}, array.nodes, members, number, number,
                   array.elementSize);
      outgoing.add({{{stage.sends, {}, {}}}}, array.nodes, members, number, number,
                   array.elementSize);
      ++number;
    }
    return {block, scheduleIfAny(std::move(incoming)), scheduleIfAny(std::move(outgoing))};
  }

  std::unique_ptr<Schedule> scheduleIfAny(Traffic traffic) const {
    return traffic.rounds.front().links.empty() ? nullptr
                                                : oneWaySchedule(site, members, std::move(traffic));
  }

  const Site *site;
  const xmprt_range range;
  const NodeSet members = executingSet();
  std::vector<SweptArray> arrays;
  std::optional<PipelineTuning> tuning;
  std::map<Index, std::vector<Block>> blocksByCount;
  std::int64_t sweeps = 0;

  // Of the sweep that is running.
  Addresses addresses;
  Index blocksPerRank = 1;
  std::size_t begun = 0; // blocks
};

/// The pipelines of each nest, the most recently used first.
struct Pipelines : std::map<const Site *, std::list<Pipeline>> {};

} // namespace
} // namespace penumbra::runtime

using namespace penumbra::runtime;

xmprt_pipeline *xmprt_begin_pipeline(const xmprt_site *site, xmprt_range range, int count,
                                     const xmprt_swept_array *arrays, int may_tune) {
  const AtSite at(site);
  std::list<Pipeline> &known = localService<Pipelines>()[site];
  const auto found = std::find_if(known.begin(), known.end(), [&](const Pipeline &pipeline) {
    return pipeline.isFor(range, arrays);
  });
  if (found != known.end()) {
    known.splice(known.begin(), known, found);
  } else {
    const auto isPeer = std::mem_fn(&Pipeline::isForExecutingSet);
    if (std::count_if(known.begin(), known.end(), isPeer) == mostPipelines)
      known.erase(std::prev(std::find_if(known.rbegin(), known.rend(), isPeer).base()));
    known.emplace_front(site, range, count, arrays, may_tune != 0);
  }
  known.front().begin(arrays);
  return &known.front();
}

int xmprt_next_block(xmprt_pipeline *pipeline) {
  return static_cast<Pipeline *>(pipeline)->next() ? 1 : 0;
}

xmprt_range xmprt_current_block(const xmprt_pipeline *pipeline) {
  return static_cast<const Pipeline *>(pipeline)->current().range;
}
