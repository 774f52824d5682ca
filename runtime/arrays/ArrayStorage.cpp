#include "runtime/arrays/ArrayStorage.h"

#include "runtime/base/Progress.h"
#include "runtime/base/Runtime.h"
#include "runtime/copy/Copy.h"
#include "runtime/onesided/Directory.h"
#include "runtime/plan/Intersection.h"
#include "xmprt/safety.h"

#include <array>
#include <cstring>
#include <map>
#include <mutex>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

namespace penumbra::runtime {
namespace {

/// Spares most lookups the allocator's lock and search.
std::array<const ArrayRecord *, 1024> recentRecords;

const ArrayRecord *&recentSlot(const void *data) {
  const std::uint64_t mixed = reinterpret_cast<std::uintptr_t>(data) * 0x9e3779b97f4a7c15U;
  return recentRecords[(mixed >> 48U) % recentRecords.size()];
}

/// What this run of XMP has made; storage may be older.
struct Current {
  std::unordered_map<std::uint64_t, const void *> remoteKeys;
  std::unordered_set<const void *> statics;
};

std::uint64_t blocksMade = 0;

struct Shadowed {
  std::mutex mutex; // any thread may call `free`
  std::map<std::uint64_t, const ArrayRecord *> bySerial;
};

/// Never destroyed, since storage may be freed until the process ends.
Shadowed &shadowed() {
  static auto &records = *new Shadowed;
  return records;
}

/// The nodes of an array allocate alike, so each arrives at the same key without a word.
std::uint64_t publish(const Array &array) {
  if (!isRunning() || !(programNeeds() & XMPRT_NEEDS_REMOTE))
    return 0;
  std::uint64_t key = std::hash<std::string_view>()(array.object.name);
  key = hashCombine(hashCombine(key, array.layout->hash()), array.element.size);
  key = hashCombine(key, array.nodes().slices[0].hash());
  while (key == 0 || !localService<Current>().remoteKeys.try_emplace(key, array.data).second)
    ++key;
  publishStorage(key, array.data);
  return key;
}

xmprt_layers layersOf(const Layout &layout) {
  xmprt_layers layers = XMPRT_CORNERS;
  for (int d = 0; d < layout.rank(); ++d) {
    const Shadow &shadow = layout.dimension(d).shadow;
    layers |= shadow.full ? XMPRT_LAYERS(d, 4, 4) : XMPRT_LAYERS(d, shadow.below, shadow.above);
  }
  return layers;
}

ArrayRecord *ownerOf(const void *data) {
  const Storage *storage = isStorageAddress(data) ? findStorage(data) : nullptr;
  return storage && storage->data == data ? static_cast<ArrayRecord *>(storage->owner) : nullptr;
}

bool sameIndices(const Stripes &a, const Stripes &b) {
  if (a.empty() || b.empty())
    return a.empty() && b.empty();
  return a.hull() == b.hull() && a.size() == b.size() &&
         a.runFrom(a.hull().begin) == b.runFrom(b.hull().begin) &&
         (a.size() == a.hull().size() || a.period() == b.period());
}

std::string describe(const Shadow &shadow) {
  return shadow.full ? "*" : fmt::format("{}:{}", shadow.below, shadow.above);
}

std::string describe(const Stripes &owned) {
  return owned.empty() ? "no index"
                       : fmt::format("{} indices from {} to {}", owned.size(), owned.hull().begin,
                                     owned.hull().end - 1);
}

void copyWithPlainArray(const Array &array, bool borrowing) {
  const LocalSection section = array.layout->sectionOf(array.nodes().node);
  if (section.size == 0)
    return;
  PerDimension<Pieces> along;
  PerDimension<Factor> factors;
  Index wholeStride = 1;
  for (int d = section.rank - 1; d >= 0; --d) {
    const Index extent = array.layout->dimension(d).extent;
    const Stripes all({0, extent});
    const End mine{
        {0, extent, 1}, borrowing ? section.stored[d] : section.owned[d], section.stored[d]};
    const End whole{{0, extent, 1}, all, all};
    along[d] = borrowing ? intersect(whole, mine) : intersect(mine, whole);
    if (along[d].empty())
      return;
    factors[d] = borrowing ? Factor{&along[d], wholeStride, section.strides[d]}
                           : Factor{&along[d], section.strides[d], wholeStride};
    wholeStride *= extent;
  }
  Pieces pieces;
  appendProduct(section.rank, factors, pieces);
  Copy::between(pieces, ElementOperation::assign(array.element.size))
      .run(borrowing ? array.data : array.borrowedFrom,
           borrowing ? array.borrowedFrom : array.data);
}

} // namespace

void allocateArray(const Site *site, Array &array, Fill fill) {
  const char *name = array.object.name;
  const int node = array.nodes().node;
  const Index count = array.layout->sectionOf(node).size;
  Index bytes = 0;
  if (__builtin_mul_overflow(count, array.element.size, &bytes))
    fail(site, "the size of '{}' overflows: this node has {} elements of {} bytes", name, count,
         array.element.size);
  Storage *storage = allocateStorage(bytes, array.element.alignment, fill);
  if (!storage)
    fail(site, "cannot allocate {} bytes for this node's part of '{}'", bytes, name);
  array.data = storage->data;
  const bool fromMalloc = array.isPointer() || array.storage == XMPRT_PARAMETER;
  auto *record =
      new ArrayRecord{array.data,         name,       *array.layout,  array.nodes().set, node,
                      array.element.size, fromMalloc, publish(array), ++blocksMade};
  storage->owner = record;
  record->shadow.declared = layersOf(record->layout);
  if (record->layout.hasShadow()) {
    const std::lock_guard lock(shadowed().mutex);
    shadowed().bySerial[record->serial] = record;
  }
}

void releaseArray(void *data) {
  Storage *storage = findStorage(data);
  const std::unique_ptr<ArrayRecord> record(
      static_cast<ArrayRecord *>(std::exchange(storage->owner, nullptr)));
  recentSlot(data) = nullptr;
  if (record->layout.hasShadow()) {
    const std::lock_guard lock(shadowed().mutex);
    shadowed().bySerial.erase(record->serial);
  }
  if (record->remoteKey != 0 && findService<Current>()) {
    withdrawStorage(record->remoteKey, data);
    localService<Current>().remoteKeys.erase(record->remoteKey);
  }
  afterPending([storage] { releaseStorage(storage); });
}

const ArrayRecord *recordOf(const void *data) {
  const ArrayRecord *&slot = recentSlot(data);
  if (slot && slot->data == data)
    return slot;
  const ArrayRecord *record = ownerOf(data);
  if (record)
    slot = record;
  return record;
}

std::vector<const ArrayRecord *> recordsWithShadow() {
  const std::lock_guard lock(shadowed().mutex);
  std::vector<const ArrayRecord *> records;
  records.reserve(shadowed().bySerial.size());
  for (const auto &[serial, record] : shadowed().bySerial)
    records.push_back(record);
  return records;
}

const ArrayRecord *recordWithKey(std::uint64_t remoteKey) {
  const auto found = localService<Current>().remoteKeys.find(remoteKey);
  return found == localService<Current>().remoteKeys.end() ? nullptr : recordOf(found->second);
}

std::optional<std::string> differenceFrom(const Array &array, const ArrayRecord &record) {
  const Layout &layout = *array.layout;
  const LocalSection viewed = layout.sectionOf(array.nodes().node);
  const LocalSection stored = record.layout.sectionOf(record.node);
  for (int d = 0; d < layout.rank(); ++d) {
    const Dimension &here = layout.dimension(d);
    const Dimension &there = record.layout.dimension(d);
    if (d == 0 ? here.extent > there.extent : here.extent != there.extent)
      return fmt::format("dimension {} has the extent {} here and {} there", d + 1, here.extent,
                         there.extent);
    if (!(here.shadow == there.shadow))
      return fmt::format("dimension {} has the shadow {} here and {} there", d + 1,
                         describe(here.shadow), describe(there.shadow));
  }
  if (viewed.size == 0 && stored.size == 0)
    return std::nullopt;
  for (int d = 0; d < layout.rank(); ++d)
    if (!sameIndices(viewed.owned[d], stored.owned[d].clippedTo({0, layout.dimension(d).extent})))
      return fmt::format("in dimension {} this node owns {} here and {} there", d + 1,
                         describe(viewed.owned[d]), describe(stored.owned[d]));
  return std::nullopt;
}

const ArrayRecord *adoptStorage(const Site *site, Array &array, const void *data) {
  const ArrayRecord *record = recordOf(data);
  if (record && isMadeFor(*record, array))
    return record;
  // The first row of an array, say, begins at the same address.
  if (record &&
      (record->layout.rank() != array.rank() || record->elementSize != array.element.size))
    record = nullptr;
  array.setFirstExtent(site,
                       record ? std::optional(record->layout.dimension(0).extent) : std::nullopt);
  if (!record || isMadeFor(*record, array))
    return record;
  if (const std::optional<std::string> difference = differenceFrom(array, *record))
    fail(site, "'{}' is not mapped like '{}', whose storage it has: {}", array.object.name,
         record->name, *difference);
  return record;
}

void attachStatic(const Site *site, Array &array, void **pointer) {
  array.data = *pointer;
  if (array.data && localService<Current>().statics.count(array.data) == 0) {
    // XMP has started again, perhaps on other nodes. The contents survive if the mapping does.
    ArrayRecord &record = *ownerOf(array.data);
    if (array.firstExtentUnknown())
      return;
    if (isMadeFor(record, array))
      record.remoteKey = publish(array);
    else
      releaseArray(std::exchange(array.data, nullptr));
  }
  if (array.data)
    adoptStorage(site, array, array.data);
  else if (array.firstExtentUnknown())
    return; // `extern double a[]`: the defining file allocates
  else
    allocateArray(site, array, Fill::Zero);
  localService<Current>().statics.insert(array.data);
  *pointer = array.data;
}

void borrow(const Array &array) { copyWithPlainArray(array, true); }

void giveBack(const Array &array) { copyWithPlainArray(array, false); }

} // namespace penumbra::runtime
