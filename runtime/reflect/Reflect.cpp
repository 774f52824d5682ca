// reflect and reduce_shadow, on the host or a device: find the directive's schedule, and call it.
#include "runtime/reflect/Reflect.h"

#include "runtime/arrays/ArrayStorage.h"
#include "runtime/arrays/Binding.h"
#include "runtime/base/Host.h"
#include "runtime/base/Runtime.h"
#include "runtime/base/World.h"
#include "runtime/memory/SharedMemory.h"
#include "runtime/onesided/OneSided.h"
#include "runtime/reflect/HaloSchedule.h"
#include "runtime/report/Report.h"
#include "runtime/transport/Channel.h"
#include "xmprt/safety.h"

#include <algorithm>
#include <deque>

namespace penumbra::runtime {
namespace {

/// Per directive and set of members. Each member sees every call of its set, so all of them drop
/// the same schedule at the same call.
constexpr std::ptrdiff_t mostSchedules = 32;

/// What generated code passes for one call.
struct Arguments {
  HaloKind kind;
  int count;
  const xmprt_field *fields;
  const xmprt_width *widths;
  unsigned flags;
  bool async;
  const Device *device = nullptr;
  const xmprt_halo *halos = nullptr; // if each array has clauses of its own
  void (*beforeBuilding)() = nullptr;

  xmprt_halo clausesOf(int k) const { return halos ? halos[k] : xmprt_halo{widths, flags}; }
};

xmprt_layers layersOf(const HaloExtent &extent, int rank) {
  xmprt_layers layers = extent.orthogonal ? 0 : XMPRT_CORNERS;
  for (int d = 0; d < rank; ++d) {
    const HaloWidth &width = extent.widths[d];
    layers |= width.full ? XMPRT_LAYERS(d, 4, 4) : XMPRT_LAYERS(d, width.below, width.above);
  }
  return layers;
}

HaloField checkedField(const Site *site, const Arguments &arguments, int k) {
  const xmprt_field &field = arguments.fields[k];
  const auto [widths, flags] = arguments.clausesOf(k);
  const HaloExtent extent = extentOf(site, field, widths, flags, arguments.device != nullptr);
  const BoundArray array = bind(site, field);
  const char *directive = nameOf(arguments.kind);
  if (!array.hasShadow)
    fail(site, "{} of '{}': the array has no shadow", directive, array.name);
  if (arguments.kind == HaloKind::ReduceShadow && array.element.type == XMPRT_OPAQUE)
    fail(site, "{} of '{}': its elements are not numbers", directive, array.name);

  reportingErrors(site, fmt::format("{} of", directive).c_str(), array.name,
                  [&] { checkWidths(array.layout, extent.widths); });
  return {array.name,
          array.layout,
          array.nodes,
          array.node,
          array.element,
          extent,
          layersOf(extent, array.layout.rank())};
}

bool fieldMatches(const HaloField &field, const BoundArray &array, const xmprt_width *widths) {
  if (field.layout != array.layout || field.nodes != array.nodes ||
      field.element.size != array.element.size || field.element.type != array.element.type)
    return false;
  for (int d = 0; widths && d < field.layout.rank(); ++d)
    if (!(field.extent.widths[d] == widthFrom(widths[d])))
      return false;
  return true;
}

/// The schedules of one directive. Its clauses are fixed; its mappings and widths are not.
class Directive {
public:
  explicit Directive(Site &site) : ownSite(site) {}
  Directive(const Directive &) = delete;
  Directive &operator=(const Directive &) = delete;

  HaloCall prepare(const Site *site, const Arguments &arguments, const HaloPolicy &policy,
                   Index async) {
    const auto found = std::find_if(schedules.begin(), schedules.end(), [&](const auto &schedule) {
      return bindsTo(*schedule, site, arguments);
    });
    if (found == schedules.end())
      addSchedule(site, arguments, policy);
    else if (found != schedules.begin())
      std::rotate(schedules.begin(), found, found + 1);
    HaloSchedule &current = *schedules.front();
    for (int k = 0; k < arguments.count; ++k)
      if (records[k] && arguments.kind == HaloKind::Reflect)
        records[k]->shadow.noteFill(current.request.fields[k].filledLayers, async);
      else if (records[k])
        records[k]->shadow.noteWrite();
    return {current.schedule, arrays};
  }

  /// Hands the record of its schedules to the report.
  ~Directive() {
    ownSite.cache = nullptr;
    while (!schedules.empty())
      retire(schedules.begin());
    if (!retired)
      return;
    retired->file = ownSite.file;
    retired->line = ownSite.line;
    addToReport(std::move(*retired));
  }

private:
  using Schedules = std::vector<std::unique_ptr<HaloSchedule>>;

  bool bindsTo(const HaloSchedule &schedule, const Site *site, const Arguments &arguments) {
    const HaloRequest &request = schedule.request;
    if (request.executing != executingSet() || request.async != arguments.async)
      return false;
    for (int k = 0; k < arguments.count; ++k) {
      const BoundArray array = bind(site, arguments.fields[k]);
      if (!fieldMatches(request.fields[k], array, arguments.clausesOf(k).widths))
        return false;
      arrays[k] = static_cast<std::byte *>(array.data);
      records[k] = array.record;
      if ((arguments.flags & XMPRT_AS_RECORDED) != 0 &&
          !(request.fields[k].extent == extentOf(site, arguments.fields[k], nullptr,
                                                 arguments.flags, arguments.device != nullptr)))
        return false;
    }
    return true;
  }

  [[gnu::noinline]] void addSchedule(const Site *site, const Arguments &arguments,
                                     const HaloPolicy &policy) {
    if (arguments.beforeBuilding)
      arguments.beforeBuilding();
    HaloRequest request{arguments.kind, arguments.device, arguments.async, {}, executingSet()};
    arrays.clear();
    records.clear();
    for (int k = 0; k < arguments.count; ++k) {
      request.fields.push_back(checkedField(site, arguments, k));
      const BoundArray array = bind(site, arguments.fields[k]);
      arrays.push_back(static_cast<std::byte *>(array.data));
      records.push_back(array.record);
    }
    schedules.insert(schedules.begin(),
                     std::make_unique<HaloSchedule>(site, std::move(request), policy));
    const auto isPeer = [&members = schedules.front()->schedule.members()](const auto &other) {
      return other->schedule.members() == members;
    };
    if (std::count_if(schedules.begin(), schedules.end(), isPeer) > mostSchedules)
      retire(std::prev(std::find_if(schedules.rbegin(), schedules.rend(), isPeer).base()));
  }

  void retire(Schedules::iterator schedule) {
    if (retired)
      retired->addSchedule((*schedule)->record());
    else if (reportWanted())
      retired = (*schedule)->record();
    schedules.erase(schedule);
  }

  Site &ownSite;
  Addresses arrays; // of the latest call, as are the records
  std::vector<const ArrayRecord *> records;
  Schedules schedules; // the most recently used first
  std::optional<HaloRecord> retired;
};

} // namespace

struct Halos {
  HaloPolicy policy;
  std::deque<Directive> directives;
};

namespace {

HaloCall prepare(Site *site, const Arguments &arguments, Index async = XMPRT_NONE) {
  Halos &halos = service<Halos>();
  if (!site->cache)
    site->cache = &halos.directives.emplace_back(*site);
  return static_cast<Directive *>(site->cache)->prepare(site, arguments, halos.policy, async);
}

void exchange(Site *site, const Arguments &arguments, xmprt_index async) {
  const AtSite at(site);
  const auto [schedule, arrays] = prepare(site, arguments, async);
  schedule.call(site, arrays, async);
  Channel::releaseClosed();
}

/// On one host `auto` has no use for puts, which only wrap the copies that `shared` makes.
bool mayTryOneSided(const HaloPolicy &policy) {
  const ExchangeSettings &settings = policy.settings;
  if (settings.method && !methods()[*settings.method]->withinHostOnly)
    return false;
  return !settings.betweenHosts && (world().hostCount > 1 || !policy.allHostsShareMemory);
}

void prepareForced(std::optional<MethodId> id) {
  const Method *method = id ? methods()[*id] : nullptr;
  if (!method || !method->prepare)
    return;
  if (const std::string obstacle = method->prepare(); !obstacle.empty())
    fail(nullptr, "the method {} cannot work here: {}", method->name, obstacle);
}

} // namespace

void startHalos() { startHalos(ExchangeSettings::fromEnvironment()); }

void startHalos(const ExchangeSettings &settings) {
  HaloPolicy &policy = startService<Halos>().policy;
  policy = {settings,
            holdsOnAll(world().communicator, hostSharesMemory() || hostRanks().size() == 1)};
  if ((programNeeds() & (XMPRT_NEEDS_HALOS | XMPRT_NEEDS_SERIAL)) == 0)
    return;
  if (mayTryOneSided(policy))
    startOneSided();
  prepareForced(policy.settings.method);
  prepareForced(policy.settings.betweenHosts);
}

void exchangeHalos(xmprt_site *site, int count, const xmprt_field *fields,
                   const xmprt_halo *clauses, xmprt_index async) {
  exchange(site,
           {HaloKind::Reflect, count, fields, nullptr, 0, async != XMPRT_NONE, nullptr, clauses},
           async);
}

HaloCall prepareHalos(xmprt_site *site, int count, const xmprt_field *fields,
                      const xmprt_halo *clauses, bool async, void (*beforeBuilding)()) {
  return prepare(site, {HaloKind::Reflect, count, fields, nullptr, 0, async, nullptr, clauses,
                        beforeBuilding});
}

const HaloPolicy &haloPolicy() { return service<Halos>().policy; }

} // namespace penumbra::runtime

using namespace penumbra::runtime;

void xmprt_reflect(xmprt_site *site, int count, const xmprt_field *fields,
                   const xmprt_width *widths, unsigned flags, xmprt_index async) {
  exchange(site, {HaloKind::Reflect, count, fields, widths, flags, async != XMPRT_NONE}, async);
}

void xmprt_exchange(xmprt_site *site, int count, const xmprt_field *fields, const xmprt_halo *halos,
                    int *is_done, xmprt_index async) {
  if (!is_done || std::exchange(*is_done, 1) == 0)
    exchangeHalos(site, count, fields, halos, async);
}

void xmprt_reduce_shadow(xmprt_site *site, int count, const xmprt_field *fields,
                         const xmprt_width *widths, unsigned flags, xmprt_index async) {
  exchange(site, {HaloKind::ReduceShadow, count, fields, widths, flags, async != XMPRT_NONE},
           async);
}

void xmprt_device_reflect(xmprt_site *site, int count, const xmprt_field *fields,
                          const xmprt_width *widths, unsigned flags, xmprt_index async,
                          const xmprt_device *device) {
  exchange(site, {HaloKind::Reflect, count, fields, widths, flags, async != XMPRT_NONE, device},
           async);
}

void xmprt_device_reduce_shadow(xmprt_site *site, int count, const xmprt_field *fields,
                                const xmprt_width *widths, unsigned flags, xmprt_index async,
                                const xmprt_device *device) {
  exchange(site,
           {HaloKind::ReduceShadow, count, fields, widths, flags, async != XMPRT_NONE, device},
           async);
}

// The schedule belongs to the reflect_do, which builds it on its first call.
void xmprt_reflect_init(const xmprt_site *site, int count, const xmprt_field *fields,
                        const xmprt_width *widths, unsigned flags, const xmprt_device *device) {
  const AtSite at(site);
  for (int k = 0; k < count; ++k) {
    const HaloField field =
        checkedField(site, {HaloKind::Reflect, count, fields, widths, flags, false, device}, k);
    if (device)
      field.resident().addressOn(*device, const_cast<void *>(fields[k].data));
    recordExtent(fields[k], field.layout, field.extent, device != nullptr);
  }
}
