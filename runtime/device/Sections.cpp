// Global arrays in the data clauses of OpenACC and OpenMP.
//
// What a node owns of a section is seldom contiguous, and a halo exchange needs the shadow around
// it. So the device always gets room for the node's whole part, and the section only says what
// moves. The models move data when it is new to the device; to tell that of a second section of one
// array, the sections that have been entered are listed here.
#include "runtime/arrays/ArrayStorage.h"
#include "runtime/arrays/Binding.h"
#include "runtime/arrays/Reference.h"
#include "runtime/device/Staging.h"
#include "runtime/memory/Scratch.h"
#include "runtime/plan/Intersection.h"

#include <functional>
#include <list>
#include <map>
#include <set>

namespace penumbra::runtime {
namespace {

using Box = PerDimension<Interval>;

struct Entered {
  Box box;
  int count = 1;
};

/// By storage. A copy that has no entry was made whole, by the program's own directive.
std::map<const void *, std::list<Entered>> &entered =
    *new std::map<const void *, std::list<Entered>>;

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
    PerDimension<Triplet> indices;
    for (int d = 0; d < local.rank; ++d) {
      const Index extent = array.layout.dimension(d).extent;
      indices[d] = section.subscripts
                       ? resolveSubscript(nullptr, array.name, d, section.subscripts[d], extent)
                       : Triplet{0, extent, 1};
      box[d] = indices[d].hull();
      ownBox[d] = box[d].clippedTo(local.owned[d].hull());
    }
    if (std::any_of(ownBox.begin(), ownBox.begin() + local.rank, std::mem_fn(&Interval::empty)))
      ownBox = box;
    if (local.size > 0 && section.subscripts)
      select(local, indices);
    else if (local.size > 0)
      pieces = {{{0, {{local.size, 1}}}, {0, {{local.size, 1}}}}};
    waitIfAsked();
    address = whole.addressOn(device, data);
  }

  bool has(unsigned flag) const { return (flags & flag) != 0; }
  bool isPresent() const { return address != nullptr; }
  bool liesIn(const Box &other) const {
    return std::equal(ownBox.begin(), ownBox.end(), other.begin(),
                      [](Interval mine, Interval theirs) {
                        return mine.empty() || mine.clippedTo(theirs) == mine;
                      });
  }

  /// Looks for the copy again, which the program may have dropped or moved.
  void refresh() { address = static_cast<std::byte *>(device->mapped(data, whole.bytes.size())); }

  void enter() {
    device->enter(data, whole.bytes.size());
    address = whole.addressOn(*device, data);
  }

  void leave(bool finalize) {
    device->leave(data, whole.bytes.size(), finalize ? 1 : 0);
    refresh();
    if (!isPresent())
      entered.erase(data);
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
  Box box{};                    ///< of the whole section

private:
  void select(const LocalSection &local, const PerDimension<Triplet> &indices) {
    PerDimension<Pieces> along;
    PerDimension<Factor> factors;
    for (int d = 0; d < local.rank; ++d) {
      const End end{indices[d], local.owned[d], local.stored[d]};
      if (!box[d].clippedTo(local.owned[d].hull()).empty())
        along[d] = intersect(end, end);
      if (along[d].empty())
        return;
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
    staging.send({address}, packed);
    trimDeviceScratch(*device);
  }

  const Device *device;
  unsigned flags;
  Resident whole;
  /// Of what this node owns. If that is nothing it is `box`, since nothing lies in every section.
  Box ownBox{};
  Index elementSize = 1;
  Pieces pieces; // with equal ends
};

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

/// What counts the section's references: its entry, or the whole copy. One directive adds or drops
/// one reference, however many of its sections share it.
const void *counterOf(const Share &share) {
  if (const Entered *entry = entryAround(share))
    return entry;
  return share.data;
}

/// Returns whether the section has gone, though others may keep the copy.
bool exitSection(Share &share) {
  share.refresh();
  if (!share.isPresent())
    return true;
  const bool finalizes = share.has(XMPRT_FINALIZE);
  Entered *entry = entryAround(share);
  if (!entry) {
    share.leave(finalizes);
    return false;
  }
  bool isGone = false;
  do {
    isGone = dropReference(share, *entry);
    share.leave(false);
  } while (finalizes && !isGone && share.isPresent());
  return isGone;
}

struct Leaving {
  Share share;
  const void *counter;
  Scratch packed; ///< fetched before any copy goes, since no model tells beforehand which will
};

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
  for (auto &[share, isNew] : ended->sections) {
    share.waitIfAsked();
    share.refresh();
    if (share.has(XMPRT_FROM_DEVICE) && (isNew || share.has(XMPRT_ALWAYS)))
      share.download();
  }
  for (auto &[share, isNew] : ended->sections) {
    if (!isNew || !share.isPresent())
      continue;
    if (Entered *entry = entryAround(share))
      dropReference(share, *entry);
    share.leave(false);
  }
}

void xmprt_enter_data(const xmprt_site *site, const xmprt_device *device, int count,
                      const xmprt_section *sections) {
  const AtSite at(site);
  std::set<const void *> counted;
  for (Mapped &mapped : findSections(device, count, sections)) {
    if (counted.count(counterOf(mapped.share)) == 0)
      enter(mapped);
    else
      mapped.share.refresh();
    counted.insert(counterOf(mapped.share));
    uploadIfDue(mapped);
  }
}

void xmprt_exit_data(const xmprt_site *site, const xmprt_device *device, int count,
                     const xmprt_section *sections) {
  const AtSite at(site);
  std::list<Leaving> list;
  for (int k = 0; device && k < count; ++k)
    if (const Share share(*device, sections[k]); share.isPresent())
      list.push_back(
          {share, counterOf(share), share.has(XMPRT_FROM_DEVICE) ? share.fetch() : Scratch()});
  std::map<const void *, bool> isGone;
  for (auto &[share, counter, packed] : list)
    if (isGone.count(counter) == 0)
      isGone[counter] = exitSection(share);
  for (auto &[share, counter, packed] : list) {
    share.refresh();
    if (isGone[counter] || !share.isPresent() || share.has(XMPRT_ALWAYS))
      share.deliver(packed);
  }
}

void xmprt_after_exit(const xmprt_device *device, const volatile void *data) {
  void *storage = const_cast<void *>(data);
  if (entered.count(storage) != 0 && !device->mapped(storage, 1))
    entered.erase(storage);
}

void xmprt_update(const xmprt_site *site, const xmprt_device *device, int count,
                  const xmprt_section *sections) {
  const AtSite at(site);
  for (int k = 0; device && k < count; ++k) {
    const Share share(*device, sections[k]);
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
