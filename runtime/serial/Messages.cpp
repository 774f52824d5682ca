#include "runtime/serial/Messages.h"

#include "runtime/base/World.h"
#include "runtime/exchange/Candidates.h"
#include "runtime/exchange/Pipelining.h"
#include "runtime/reflect/HaloSchedule.h"
#include "runtime/reflect/Reflect.h"
#include "runtime/report/Report.h"

namespace penumbra::runtime::serial {
namespace {

/// Runs of one length at one stride, such as a column, become one piece.
void append(Pieces &pieces, Interval offsets) {
  if (!pieces.empty() && pieces.back().source.loops[1].count == offsets.size()) {
    Region &region = pieces.back().source;
    Loop &rows = region.loops[0];
    rows.stride = rows.count == 1 ? offsets.begin - region.offset : rows.stride;
    if (offsets.begin == region.offset + rows.count * rows.stride) {
      ++rows.count;
      pieces.back().target = region;
      return;
    }
  }
  const Region region{offsets.begin, {{1, offsets.size()}, {offsets.size(), 1}}};
  pieces.push_back({region, region});
}

} // namespace

Traffic Messages::trafficOf(const Transfers &transfers) {
  std::map<int, Stage> byObject;
  for (const auto &[lists, side] : {std::pair(&transfers.sends, &Stage::sends),
                                    std::pair(&transfers.receives, &Stage::receives)})
    for (const auto &[peer, runs] : *lists)
      for (const Interval run : runs) {
        const int number = Objects::numberAt(run.begin);
        std::vector<Transfer> &list = byObject[number].*side;
        if (list.empty() || list.back().peer != peer)
          list.push_back({peer, {}});
        append(list.back().pieces, run.shifted(-Objects::startOf(number)));
      }
  Traffic traffic;
  for (const auto &[number, stage] : byObject) {
    const int array = static_cast<int>(objectNumbers.size());
    objectNumbers.push_back(number);
    traffic.add({{stage}}, world().entire, world().entire, array, array, /*elementSize=*/1);
  }
  return traffic;
}

Messages::Messages(const Site *site, const Transfers &transfers) : site(site) {
  built = oneWaySchedule(site, world().entire, trafficOf(transfers));
}

Messages::Messages(const Site *site, const DividedCall &call) : site(site) {
  const HaloPolicy &policy = haloPolicy();
  ExchangeTraits traits;
  traits.sharesMemory = world().hostCount < world().size;
  traits.crossesHosts = world().hostCount > 1 || !policy.allHostsShareMemory;
  traits.bytes = call.mostBytes;
  traits.runs = call.mostRuns;
  traits.hasLongFaces = isWorthOwnMessage(
      {{0, {{call.mostBytes / call.mostRuns, 1}}}, {0, {{call.mostBytes / call.mostRuns, 1}}}}, 1);
  // Each rank's memory is its own, so no peer can copy from it directly.
  ExchangeSettings settings = policy.settings;
  settings.pinned =
      settings.pinned | Options{Option::DirectCopy, Option::DirectPuts, Option::Barriers};
  settings.values =
      settings.values.without({Option::DirectCopy, Option::DirectPuts, Option::Barriers});
  built = std::make_unique<Schedule>(
      site, Schedule::Description{world().entire,
                                  candidatesFor(traits, settings),
                                  [traffic = trafficOf(call.before)](bool) { return traffic; },
                                  {},
                                  settings.method.has_value(),
                                  nullptr,
                                  fmt::format("{} bytes in {} runs", traits.bytes, traits.runs)});
}

Messages::~Messages() {
  if (!reportWanted())
    return;
  HaloRecord record = built->record();
  record.file = site->file;
  record.line = site->line;
  record.directive = "exchange";
  record.arrays = "what the nest reads";
  addToReport(std::move(record));
}

const Addresses &Messages::addresses(const Objects &objects) {
  starts.clear();
  for (const int number : objectNumbers)
    starts.push_back(objects.pointerTo(Objects::startOf(number)));
  return starts;
}

} // namespace penumbra::runtime::serial
