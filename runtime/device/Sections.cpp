// Global arrays in the data clauses of OpenACC and OpenMP.
//
// What a node owns of a section is seldom contiguous, and a halo exchange needs the shadow around
// it. So the device always gets room for the node's whole part, and the section only says what
// moves. The models move data when it is new to the device; to tell that of a second section of one
// array, the sections that have been entered are listed here.
#include "runtime/core/ArrayStorage.h"
#include "runtime/core/Binding.h"
#include "runtime/device/Staging.h"
#include "runtime/gmove/Scratch.h"
#include "runtime/plan/Intersection.h"

#include <list>
#include <map>

namespace penumbra::runtime {
namespace {

using Box = PerDimension<Interval>;

Triplet indicesOf(const char *name, const xmprt_subscript &subscript, Index extent) {
  if (subscript.kind == XMPRT_SUBSCRIPT_INDEX)
    return {subscript.first, 1, 1};
  const Index first = subscript.first == XMPRT_NONE ? 0 : subscript.first;
  if (subscript.step <= 0)
    fail(nullptr, "a section of '{}' has step {}", name, subscript.step);
  if (subscript.bound == XMPRT_NONE)
    return {first, std::max<Index>(ceilDiv(extent - first, subscript.step), 0), subscript.step};
  if (subscript.bound < 0)
    fail(nullptr, "a section of '{}' has length {}", name, subscript.bound);
  return {first, subscript.bound, subscript.step};
}

/// This node's share of one section.
class Share {
public:
  Share(const Device &device, const xmprt_section &section)
      : device(&device), flags(section.flags) {
    const BoundArray array = bind(nullptr, section.field);
    const LocalSection local = array.layout.sectionOf(array.node);
    data = static_cast<std::byte *>(array.data);
    elementSize = array.element.size;
    whole = {
        array.name, {0, local.size * elementSize}, !has(XMPRT_PRESENT) || local.ownedCount() == 0};
    for (int d = 0; d < local.rank; ++d)
      box[d] = local.stored[d].hull();
    if (local.size > 0 && section.subscripts)
      select(array, local, section.subscripts);
    else if (local.size > 0)
      pieces = {{{0, {{local.size, 1}}}, {0, {{local.size, 1}}}}};
    address = whole.addressOn(device, data);
  }

  bool has(unsigned flag) const { return (flags & flag) != 0; }
  bool isPresent() const { return address != nullptr; }
  bool liesIn(const Box &other) const {
    return std::equal(box.begin(), box.end(), other.begin(), [](Interval mine, Interval theirs) {
      return mine.empty() || mine.clippedTo(theirs) == mine;
    });
  }

  void enter() {
    waitIfAsked();
    device->enter(data, whole.bytes.size());
    address = whole.addressOn(*device, data);
  }

  void leave(bool finalize) {
    waitIfAsked();
    device->leave(data, whole.bytes.size(), finalize ? 1 : 0);
    address = static_cast<std::byte *>(device->mapped(data, whole.bytes.size()));
  }

  void upload() const {
    if (!hasOwnCopy())
      return;
    const ElementOperation assignment = ElementOperation::assign(elementSize);
    Staging staging(*device);
    staging.addIncoming(0, withPacked(&Piece::source, pieces), assignment);
    const Scratch packed(isOneRun() ? 0 : staging.incomingBytes());
    if (!isOneRun())
      Copy::pack(pieces, assignment).run(packed.data(), data);
    waitIfAsked();
    staging.receive({address}, isOneRun() ? firstElement() : packed.data());
    trimDeviceScratch(*device);
  }

  void download() const {
    if (hasOwnCopy() && isOneRun())
      fetchTo(firstElement());
    else
      deliver(fetch());
  }

  /// The two halves of a download.
  Scratch fetch() const {
    Scratch packed(hasOwnCopy() ? elementCount(pieces) * elementSize : 0);
    if (packed.data())
      fetchTo(packed.data());
    return packed;
  }
  void deliver(const Scratch &packed) const {
    if (packed.data())
      Copy::unpack(pieces, ElementOperation::assign(elementSize)).run(data, packed.data());
  }

  void waitIfAsked() const {
    if (has(XMPRT_AFTER_WAIT))
      device->wait();
  }

  bool storesNothing() const { return whole.bytes.empty(); }

  std::byte *data = nullptr;
  std::byte *address = nullptr; ///< on the device
  Box box{};

private:
  void select(const BoundArray &array, const LocalSection &local,
              const xmprt_subscript *subscripts) {
    PerDimension<Pieces> along;
    PerDimension<Factor> factors;
    for (int d = 0; d < local.rank; ++d) {
      const Triplet indices =
          indicesOf(array.name, subscripts[d], array.layout.dimension(d).extent);
      box[d] = indices.hull().clippedTo(local.owned[d].hull());
      const End end{indices, local.owned[d], local.stored[d]};
      along[d] = box[d].empty() ? Pieces() : intersect(end, end);
      if (along[d].empty()) {
        box = {};
        return;
      }
      factors[d] = {&along[d], local.strides[d], local.strides[d]};
    }
    appendProduct(local.rank, factors, pieces);
  }

  bool hasOwnCopy() const { return address && address != data && !pieces.empty(); }
  bool isOneRun() const { return isContiguous(sourcesOf(pieces)); }
  std::byte *firstElement() const { return data + pieces.front().source.offset * elementSize; }

  void fetchTo(std::byte *packed) const {
    Staging staging(*device);
    staging.addOutgoing(0, withPacked(&Piece::target, pieces), elementSize);
    waitIfAsked();
    staging.send({address}, packed);
    trimDeviceScratch(*device);
  }

  const Device *device;
  unsigned flags;
  Resident whole;
  Index elementSize = 1;
  Pieces pieces; // with equal ends
};

struct Entered {
  Box box;
  int count = 1;
};

/// By storage. A copy that has no entry was made whole, by the program's own directive.
std::map<const void *, std::list<Entered>> &entered =
    *new std::map<const void *, std::list<Entered>>;

Entered *entryAround(const Share &share) {
  const auto found = entered.find(share.data);
  if (found != entered.end())
    for (Entered &entry : found->second)
      if (share.liesIn(entry.box))
        return &entry;
  return nullptr;
}

/// Returns whether that was the last reference.
bool dropReference(const Share &share, Entered &entry) {
  if (--entry.count > 0)
    return false;
  std::list<Entered> &list = entered.at(share.data);
  list.remove_if([](const Entered &other) { return other.count == 0; });
  if (list.empty())
    entered.erase(share.data);
  return true;
}

struct Mapped {
  Share share;
  bool isNew;
};

/// Whether a section is new is decided before any of the directive's is entered.
std::vector<Mapped> findSections(const Device *device, int count, const xmprt_section *sections) {
  std::vector<Mapped> list;
  for (int k = 0; device && k < count; ++k) {
    Share share(*device, sections[k]);
    if (share.storesNothing())
      continue;
    if (!share.isPresent())
      entered.erase(share.data);
    const bool isNew =
        !share.isPresent() || (entered.count(share.data) != 0 && !entryAround(share));
    list.push_back({std::move(share), isNew});
  }
  return list;
}

void enter(Mapped &mapped) {
  Share &share = mapped.share;
  share.enter();
  if (Entered *entry = entryAround(share))
    ++entry->count;
  else if (mapped.isNew)
    entered[share.data].push_back({share.box});
}

void uploadIfDue(const Mapped &mapped) {
  if (mapped.share.has(XMPRT_TO_DEVICE) && (mapped.isNew || mapped.share.has(XMPRT_ALWAYS)))
    mapped.share.upload();
}

void exitSection(Share &share) {
  Entered *entry = entryAround(share);
  const bool finalizes = share.has(XMPRT_FINALIZE);
  const Scratch packed = share.has(XMPRT_FROM_DEVICE) ? share.fetch() : Scratch();
  bool isGone = false;
  if (!entry)
    share.leave(finalizes);
  while (entry) {
    isGone = dropReference(share, *entry);
    share.leave(false);
    entry = finalizes && !isGone && share.isPresent() ? entry : nullptr;
  }
  if (isGone || !share.isPresent() || share.has(XMPRT_ALWAYS))
    share.deliver(packed);
}

} // namespace
} // namespace penumbra::runtime

using namespace penumbra::runtime;

struct xmprt_mapping {
  const Site *site;
  std::vector<Mapped> sections;
};

xmprt_index xmprt_part_size(const xmprt_site *site, xmprt_array *array, const volatile void *data) {
  auto &self = static_cast<Array &>(*array);
  void *storage = const_cast<void *>(data);
  if (!storage)
    return 0;
  // Both models let a program drop the copy of memory that it has freed.
  if (self.layout && isStorageAddress(storage) && !findStorage(storage))
    return self.layout->sectionOf(self.nodes().node).size;
  const BoundArray bound = bind(site, xmprt_field{array, data});
  return bound.layout.sectionOf(bound.node).size;
}

xmprt_mapping *xmprt_begin_data(const xmprt_site *site, const xmprt_device *device, int count,
                                const xmprt_section *sections) {
  const AtSite at(site);
  std::vector<Mapped> list = findSections(device, count, sections);
  for (Mapped &mapped : list) {
    if (mapped.isNew)
      enter(mapped);
    uploadIfDue(mapped);
  }
  return new xmprt_mapping{site, std::move(list)};
}

void xmprt_end_data(xmprt_mapping *const *mapping) {
  const std::unique_ptr<xmprt_mapping> ended(*mapping);
  const AtSite at(ended->site);
  for (const auto &[share, isNew] : ended->sections)
    if (share.has(XMPRT_FROM_DEVICE) && (isNew || share.has(XMPRT_ALWAYS)))
      share.download();
  for (auto &[share, isNew] : ended->sections) {
    if (Entered *entry = isNew ? entryAround(share) : nullptr)
      dropReference(share, *entry);
    if (isNew)
      share.leave(false);
  }
}

void xmprt_enter_data(const xmprt_site *site, const xmprt_device *device, int count,
                      const xmprt_section *sections) {
  const AtSite at(site);
  for (Mapped &mapped : findSections(device, count, sections)) {
    enter(mapped);
    uploadIfDue(mapped);
  }
}

void xmprt_exit_data(const xmprt_site *site, const xmprt_device *device, int count,
                     const xmprt_section *sections) {
  const AtSite at(site);
  for (int k = 0; device && k < count; ++k)
    if (Share share(*device, sections[k]); share.isPresent())
      exitSection(share);
}

void xmprt_update(const xmprt_site *site, const xmprt_device *device, int count,
                  const xmprt_section *sections) {
  const AtSite at(site);
  for (int k = 0; device && k < count; ++k) {
    const Share share(*device, sections[k]);
    share.waitIfAsked();
    share.has(XMPRT_TO_DEVICE) ? share.upload() : share.download();
  }
}

void *xmprt_device_address(const xmprt_site *site, const xmprt_device *device, int count,
                           const xmprt_section *section) {
  const AtSite at(site);
  std::byte *address = device && count > 0 ? Share(*device, *section).address : nullptr;
  return address ? address : const_cast<void *>(section->field.data);
}

xmprt_mirror xmprt_mirror_for(const xmprt_site *site, const xmprt_device *device,
                              xmprt_array *array, const volatile void *data) {
  const xmprt_section whole{{array, data}, nullptr, 0};
  return {xmprt_device_address(site, device, 1, &whole), *array};
}
