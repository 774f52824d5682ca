// The checks that a program stays inside this node's part of an array. All local.
#include "runtime/arrays/ArrayStorage.h"
#include "xmprt/safety.h"

using namespace penumbra::runtime;

namespace {

/// Whether global indices find the right elements, counted from the start of the local section.
bool startsLikeWholeArray(const ArrayRecord &record, bool isRow = false) {
  const LocalSection section = record.layout.sectionOf(record.node);
  for (int d = isRow ? section.rank - 1 : 0; d < section.rank; ++d) {
    const Stripes &stored = section.stored[d];
    if (!stored.isInterval() || stored.hull().begin != 0 ||
        (d > 0 && !isRow && stored.size() != record.layout.dimension(d).extent))
      return false;
  }
  return true;
}

} // namespace

void xmprt_fail_not_stored(const xmprt_site *site, const xmprt_array *array, int dimension,
                           xmprt_index index) {
  const auto &[first, end, anchor, width, period] = array->stored[dimension];
  // A kernel has a copy of this part of the descriptor alone, with no kind.
  if (array->object.kind != 0 && !static_cast<const Array &>(*array).layout)
    static_cast<const Array &>(*array).with->requireFixed(site);
  fail(site,
       "index {} in dimension {} of '{}' is not on this node, which stores {}; a 'loop' or 'task' "
       "runs code where the element is, and 'gmove' fetches it",
       index, dimension + 1, array->object.name,
       first >= end     ? "none"
       : width < period ? fmt::format("{} of every {} from {}", width, period, first)
                        : fmt::format("{} to {}", first, end - 1));
}

void xmprt_require_bytes(const xmprt_site *site, const char *function, const volatile void *start,
                         std::size_t bytes) {
  const auto *first = static_cast<const std::byte *>(const_cast<const void *>(start));
  const Storage *storage = findStorage(first);
  const auto *record = storage ? static_cast<const ArrayRecord *>(storage->owner) : nullptr;
  if (!record)
    return;
  const auto room = static_cast<std::size_t>(storage->data + storage->bytes - first);
  if (bytes > room)
    fail(site,
         "{} of {} bytes, but this node's part of '{}' has only {} from there; use a 'loop' or "
         "'array', or the global I/O functions",
         function, bytes, record->name, room);
  const auto whole = static_cast<std::size_t>(record->layout.globalSize() * record->elementSize);
  if (first == storage->data && bytes == whole && bytes < room && !startsLikeWholeArray(*record))
    fail(site,
         "{} is given the size of all of '{}', but this node's part has another layout, with its "
         "shadow; use a 'loop' or 'array', or the global I/O functions",
         function, record->name);
}

void xmprt_require_whole(const xmprt_site *site, const char *name, const volatile void *pointer,
                         int may_be_row) {
  const ArrayRecord *record = recordOf(const_cast<const void *>(pointer));
  if (record && record->layout.sectionOf(record->node).size > 0 &&
      !startsLikeWholeArray(*record, may_be_row != 0))
    fail(site,
         "this loop counts from '{}' with global indices, but that points at this node's part of "
         "'{}'; give it an 'align' directive, and write its elements with []",
         name, record->name);
}

void xmprt_require_row(const xmprt_site *site, const char *name, const volatile void *pointer,
                       xmprt_index row, std::size_t row_bytes) {
  const auto *first = static_cast<const std::byte *>(const_cast<const void *>(pointer));
  const Storage *storage = findStorage(first);
  const auto *record = storage ? static_cast<const ArrayRecord *>(storage->owner) : nullptr;
  if (record && row_bytes > 0 &&
      row * static_cast<Index>(row_bytes) >= storage->data + storage->bytes - first)
    fail(site,
         "this loop reaches row {} of '{}', but that points at this node's part of '{}', which "
         "ends before it; give '{}' an 'align' directive, and the loop a 'loop' directive",
         row, name, record->name, name);
}

std::size_t xmprt_require_room(const xmprt_site *site, const xmprt_array *array, std::size_t count,
                               std::size_t size) {
  const auto &self = static_cast<const Array &>(*array);
  std::size_t bytes = 0;
  if (!self.layout || __builtin_mul_overflow(count, size, &bytes))
    return size;
  const LocalSection section = self.layout->sectionOf(self.nodes().node);
  Index rows = section.stored[0].size();
  if (self.firstExtentUnknown()) {
    // The array may be shorter than its template, as the size then tells.
    std::size_t rowBytes = self.element.size;
    for (int d = 1; d < self.rank(); ++d)
      rowBytes *= self.layout->dimension(d).extent;
    const auto extent = static_cast<Index>(bytes / std::max<std::size_t>(rowBytes, 1));
    rows = section.stored[0].countBelow(extent + self.alignments[0].shadow.above);
  }
  if (const Index needed = rows * section.strides[0] * self.element.size;
      bytes < static_cast<std::size_t>(needed))
    fail(site,
         "'{}' is given {} bytes, but this node's part takes {} with its shadow; use xmp_malloc",
         array->object.name, bytes, needed);
  return size;
}
