// `reduction`, `bcast` and a loop's reduction with `acc`: the usual directive, run on temporary
// host copies of the device's values. The variables' own host copies are not touched.
#include "runtime/arrays/Reference.h"
#include "runtime/base/Progress.h"
#include "runtime/collectives/Operand.h"
#include "runtime/device/Device.h"

#include <deque>

namespace penumbra::runtime {
namespace {

/// As a pending operation it stands behind the directive's own, and stores its results.
class HostCopies final : public Operation {
public:
  HostCopies(const Site *site, const Device &device, NodeSet set)
      : site(site), device(device), set(std::move(set)) {}

  xmprt_operand add(const xmprt_operand &operand) {
    const Bytes bytes = bytesOf(site, operand, set);
    const auto size = static_cast<Index>(bytes.size);
    Variable &variable =
        variables.emplace_back(Variable{{operand.name, {0, size}},
                                        bytes.data,
                                        size / std::max<Index>(operand.element_size, 1),
                                        {}});
    variable.resident.addressOn(device, variable.host);
    variable.copy.resize(bytes.size / sizeof(std::max_align_t) + 1);
    return {operand.name,         nullptr, variable.copy.data(), operand.type,
            operand.element_size, 1,       &variable.count,      nullptr};
  }

  std::vector<xmprt_reduced> add(int count, const xmprt_reduced *items) {
    std::vector<xmprt_reduced> list(items, items + count);
    for (xmprt_reduced &item : list) {
      item.value = add(item.value);
      std::vector<xmprt_operand> &places = locations.emplace_back();
      for (int k = 0; k < item.location_count; ++k)
        places.push_back(add(item.locations[k]));
      item.locations = places.data();
    }
    return list;
  }

  void load() {
    for (Variable &variable : variables)
      if (const std::byte *address = variable.resident.addressOn(device, variable.host))
        device.download(variable.copy.data(), address, variable.resident.bytes.size());
  }

  bool progress() override { return true; }
  void abandon() override {}
  void finish() override {
    for (const Variable &variable : variables)
      if (std::byte *address =
              stores ? variable.resident.addressOn(device, variable.host) : nullptr)
        device.upload(address, variable.copy.data(), variable.resident.bytes.size());
  }

  bool stores = true;

private:
  struct Variable {
    Resident resident;
    const std::byte *host;
    Index count;
    std::vector<std::max_align_t> copy;
  };

  const Site *site;
  const Device &device;
  NodeSet set;
  std::deque<Variable> variables;
  std::deque<std::vector<xmprt_operand>> locations;
};

void finishWith(const Site *site, Index async, std::shared_ptr<HostCopies> copies) {
  if (async == XMPRT_NONE)
    copies->finish();
  else
    addPending(site, async, std::move(copies));
}

template <typename Step>
void stepLoopReduction(Site *site, int count, const xmprt_reduced *items, const xmprt_ref *on,
                       const Device &device, Step step) {
  const AtSite at(site);
  HostCopies copies(site, device, on ? loopReductionGroup(site, *on) : executingSet());
  const std::vector<xmprt_reduced> list = copies.add(count, items);
  copies.load();
  step(site, count, list.data(), on);
  copies.finish();
}

} // namespace
} // namespace penumbra::runtime

using namespace penumbra::runtime;

void xmprt_device_reduction(xmprt_site *site, int count, const xmprt_reduced *items,
                            const xmprt_ref *on, xmprt_index async, const xmprt_device *device) {
  const AtSite at(site);
  const NodeSet set = resolveOn(site, on);
  if (!set.contains(world().rank))
    return;
  auto copies = std::make_shared<HostCopies>(site, *device, set);
  const std::vector<xmprt_reduced> list = copies->add(count, items);
  copies->load();
  xmprt_reduction(site, count, list.data(), on, async);
  finishWith(site, async, std::move(copies));
}

void xmprt_device_begin_loop_reduction(xmprt_site *site, int count, const xmprt_reduced *items,
                                       const xmprt_ref *on, const xmprt_device *device) {
  stepLoopReduction(site, count, items, on, *device, xmprt_begin_loop_reduction);
}

void xmprt_device_end_loop_reduction(xmprt_site *site, int count, const xmprt_reduced *items,
                                     const xmprt_ref *on, const xmprt_device *device) {
  stepLoopReduction(site, count, items, on, *device, xmprt_end_loop_reduction);
}

void xmprt_device_bcast(xmprt_site *site, int count, const xmprt_operand *variables,
                        const xmprt_ref *from, const xmprt_ref *on, xmprt_index async,
                        const xmprt_device *device) {
  const AtSite at(site);
  const NodeSet set = resolveOn(site, on);
  if (!set.contains(world().rank))
    return;
  auto copies = std::make_shared<HostCopies>(site, *device, set);
  std::vector<xmprt_operand> list;
  for (int k = 0; k < count; ++k)
    list.push_back(copies->add(variables[k]));
  const bool isSource = from ? xmprt_is_member(site, from) != 0 : set[0] == world().rank;
  copies->stores = !isSource;
  if (isSource)
    copies->load();
  xmprt_bcast(site, count, list.data(), from, on, async);
  finishWith(site, async, std::move(copies));
}
