// Puts the kernels and exchanges of directives in the queue, with what each touches of its arrays.
#include "runtime/arrays/ArrayStorage.h"
#include "runtime/arrays/Binding.h"
#include "runtime/base/World.h"
#include "runtime/reflect/Recorded.h"
#include "runtime/reflect/Reflect.h"
#include "runtime/tiling/Queue.h"

#include <algorithm>

namespace penumbra::runtime {
namespace {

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

/// Empty for a plain buffer, whose uses and end of life the queue would not hear of.
Interval storageOf(const xmprt_field &field) {
  const ArrayRecord *record = recordOf(const_cast<const void *>(field.data));
  return record ? bytesAt(field.data,
                          record->layout.sectionOf(record->node).size * record->elementSize)
                : Interval{};
}

View viewOf(const xmprt_field &field) {
  const auto &array = static_cast<const Array &>(*field.array);
  View view{storageOf(field), array.origin * array.element.size, array.rank()};
  for (int d = 0; d < view.rank; ++d)
    view.strides[d] = std::max<Index>(array.dimensions[d].stride, 1) * array.element.size;
  return view;
}

NestAccess accessOf(const xmprt_nest_access &given, Storages &storages) {
  const View view = viewOf(given.field);
  NestAccess access{storages.add(view, given.writes != 0), given.writes != 0, view.rank};
  for (int d = 0; d < access.rank; ++d) {
    const auto [axis, low, high] = given.dimensions[d];
    const Index first = low == XMPRT_NONE ? -farAway : low;
    access.dimensions[d] = {axis,
                            {first, high == XMPRT_NONE ? farAway : std::max(first, high) + 1}};
  }
  return access;
}

UnaffectedCells unaffectedBy(const Site *site, const xmprt_field &field, const xmprt_halo &halo,
                             Storages &storages) {
  const HaloWidths widths = extentOf(site, field, halo.widths, halo.flags, false).widths;
  const BoundArray array = bind(site, field);
  const LocalSection section = array.layout.sectionOf(array.node);
  UnaffectedCells unaffected{storages.add(viewOf(field), /*writes=*/true)};
  unaffected.toRead.fill(everywhere);
  unaffected.toWrite.fill(everywhere);
  for (int d = 0; d < section.rank && section.size > 0; ++d)
    narrowToUnaffected(array.layout.dimension(d), section.coordinates[d], widths[d],
                       unaffected.toRead[d], unaffected.toWrite[d]);
  return unaffected;
}

} // namespace
} // namespace penumbra::runtime

using namespace penumbra::runtime;

void xmprt_submit(xmprt_kernel *kernel, const void *arguments, const xmprt_range *box,
                  int access_count, const xmprt_nest_access *accesses, int read_count,
                  const xmprt_plain_read *reads) {
  auto &queue = service<Queue>();
  Index largest = 0;
  // A plain pointer into a global array hides which of its elements the kernel reads.
  bool isDescribed = std::none_of(reads, reads + read_count, [](const xmprt_plain_read &read) {
    return read.size == 0 && isStorageAddress(const_cast<const void *>(read.start));
  });
  for (int k = 0; k < access_count; ++k) {
    const Index bytes = storageOf(accesses[k].field).size();
    largest = std::max(largest, bytes);
    isDescribed = isDescribed && bytes > 0;
  }
  if (!isDescribed || !queue.wants(largest))
    return queue.runAlone(*kernel, arguments, box);

  Step &step = queue.addKernel(*kernel, arguments, box);
  for (int k = 0; k < access_count; ++k)
    step.accesses.push_back(accessOf(accesses[k], queue.storages));
  for (int k = 0; k < read_count; ++k)
    queue.storages.addPlainRead(reads[k].size == 0 ? everywhere
                                                   : bytesAt(reads[k].start, reads[k].size));
  queue.finishEntry();
}

void xmprt_queue_exchange(xmprt_site *site, int count, const xmprt_field *fields,
                          const xmprt_halo *halos, int *is_done) {
  if (is_done && std::exchange(*is_done, 1) != 0)
    return;
  const AtSite at(site);
  auto &queue = service<Queue>();
  const int size = world().size;
  if (executingSet().size() != size || bind(site, fields[0]).nodes.size() != size) {
    runQueue();
    return exchangeHalos(site, count, fields, halos, XMPRT_NONE);
  }
  queue.noteExchange(site, [&] {
    const BoundArray array = bind(site, fields[0]);
    return array.layout.globalSize() / size * array.element.size;
  });
  const auto [schedule, arrays] =
      prepareHalos(site, count, fields, halos, queue.way().overlaps, runQueue);
  const auto isPlainBuffer = [](const xmprt_field &field) { return storageOf(field).empty(); };
  if (xmprt_takes_kernels() == 0 || std::any_of(fields, fields + count, isPlainBuffer))
    return queue.runAlone(site, schedule, arrays);
  Step &step = queue.addExchange(site, schedule, arrays);
  for (int k = 0; k < count; ++k)
    step.unaffected.push_back(unaffectedBy(site, fields[k], halos[k], queue.storages));
  queue.finishEntry();
}
