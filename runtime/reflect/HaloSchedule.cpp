#include "runtime/reflect/HaloSchedule.h"

#include "runtime/base/World.h"
#include "runtime/exchange/Candidates.h"
#include "runtime/exchange/DeviceStage.h"
#include "runtime/onesided/OneSided.h"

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

std::vector<ElementOperation> operationsOf(const HaloRequest &request) {
  std::vector<ElementOperation> operations;
  for (const HaloField &field : request.fields)
    operations.push_back(request.kind == HaloKind::Reflect
                             ? ElementOperation::assign(field.element.size)
                             : ElementOperation::add(field.element.type));
  return operations;
}

Traffic trafficOf(const HaloRequest &request, bool staged) {
  Traffic traffic = transfersOf(request, staged);
  if (request.kind == HaloKind::ReduceShadow)
    traffic.deferWrites(operationsOf(request), /*savesLocal=*/false, /*fills=*/false);
  return traffic;
}

std::shared_ptr<DeviceStage> stageOf(const HaloRequest &request) {
  std::vector<Resident> arrays;
  for (const HaloField &field : request.fields)
    arrays.push_back(field.resident());
  return std::make_shared<DeviceStage>(*request.device, std::move(arrays),
                                       transfersOf(request, /*staged=*/false),
                                       operationsOf(request));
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

void describeSends(const HaloRequest &request, ExchangeTraits &traits) {
  for (const HaloField &field : request.fields) {
    const int node = typicalNode(field.layout);
    const Stage diagonal = planOf(request, field, node, /*staged=*/false).stages.front();
    traits.addSends(diagonal, field.element.size);
    if (request.device) {
      traits.runs = static_cast<Index>(diagonal.sends.size());
      continue;
    }
    std::size_t stagedMessages = 0;
    for (const Stage &stage : planOf(request, field, node, /*staged=*/true).stages)
      stagedMessages += stage.sends.size();
    traits.hasCorners = traits.hasCorners || stagedMessages < diagonal.sends.size();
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

ExchangeTraits traitsOf(const HaloRequest &request, const NodeSet &members,
                        const HaloPolicy &policy) {
  ExchangeTraits traits;
  const std::size_t hosts = hostsOf(members);
  traits.async = request.async;
  traits.onDevice = request.device != nullptr;
  traits.alone = members.size() == 1;
  traits.sharesMemory = hosts < static_cast<std::size_t>(members.size());
  traits.crossesHosts = !traits.alone && (hosts > 1 || !policy.allHostsShareMemory);
  traits.hasOneSided = oneSided() != nullptr;
  for (const Method *method : methods())
    if (request.async && method->servesAsync && !method->servesAsync(members))
      traits.unfitMethods.push_back(methodNamed(method->name));
  if (!traits.alone)
    describeSends(request, traits);
  return traits;
}

/// Such as "[400][300], 4800 bytes in 2 runs". Arrays with the same extents are named once.
std::string sizeOf(const HaloRequest &request, const ExchangeTraits &traits) {
  std::string shapes;
  for (const HaloField &field : request.fields) {
    std::string shape;
    for (int d = 0; d < field.layout.rank(); ++d)
      shape += fmt::format("[{}]", field.layout.dimension(d).extent);
    if (shapes.find(shape + ", ") == std::string::npos)
      shapes += shape + ", ";
  }
  return fmt::format("{}{} bytes in {} runs", shapes, traits.bytes, traits.runs);
}

/// `request` must outlive the result.
Schedule::Description descriptionOf(const Site *site, const HaloRequest &request,
                                    const HaloPolicy &policy) {
  for (const HaloField &field : request.fields)
    checkOwnersExecute(site, request, field);
  const NodeSet members = membersOf(request);
  const std::shared_ptr<DeviceStage> stage = request.device ? stageOf(request) : nullptr;
  const ExchangeTraits traits = traitsOf(request, members, policy);
  return {members,
          candidatesFor(traits, policy.settings),
          [&request, stage](bool staged) {
            return stage ? stage->traffic : trafficOf(request, staged);
          },
          {request.async},
          policy.settings.method.has_value(),
          stage,
          sizeOf(request, traits)};
}

} // namespace

Resident HaloField::resident() const {
  const LocalSection section = layout.sectionOf(node);
  return {name, {0, section.size * element.size}, section.ownedCount() == 0};
}

const char *nameOf(HaloKind kind) {
  return kind == HaloKind::Reflect ? "reflect" : "reduce_shadow";
}

HaloSchedule::HaloSchedule(const Site *site, HaloRequest wanted, const HaloPolicy &policy)
    : request(std::move(wanted)), schedule(site, descriptionOf(site, request, policy)) {}

HaloRecord HaloSchedule::record() const {
  HaloRecord record = schedule.record();
  record.directive = nameOf(request.kind);
  for (const HaloField &field : request.fields)
    record.arrays += (record.arrays.empty() ? "" : ", ") + field.name;
  return record;
}

} // namespace penumbra::runtime
