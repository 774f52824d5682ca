// Numbers the storages of one run of a chain in their order of appearance, so that the chain looks
// the same after its arrays have been swapped.
#pragma once

#include "runtime/arrays/ArrayStorage.h"
#include "runtime/tiling/Tiling.h"

#include <algorithm>

namespace penumbra::runtime {

class Storages {
public:
  void clear() { known.clear(); }

  StorageId idOf(const xmprt_field &field) {
    const Array &array = static_cast<const Array &>(*field.array);
    const auto begin = reinterpret_cast<std::intptr_t>(field.data);
    const auto isSame = [&](const Known &other) {
      return other.bytes.begin == begin && other.origin == array.origin &&
             other.elementSize == array.element.size && other.rank == array.rank() &&
             std::equal(other.strides.begin(), other.strides.begin() + other.rank, array.dimensions,
                        [](Index stride, const xmprt_dimension &d) { return stride == d.stride; });
    };
    if (const auto found = std::find_if(known.begin(), known.end(), isSame); found != known.end())
      return found->id;
    const ArrayRecord *record = recordOf(const_cast<const void *>(field.data));
    const Index size = record ? record->layout.sectionOf(record->node).size * record->elementSize
                       : array.layout
                           ? array.layout->sectionOf(array.nodes().node).size * array.element.size
                           : 0;
    const int view = static_cast<int>(known.size());
    Known added{
        {view, view}, {begin, begin + size}, array.origin, array.element.size, array.rank()};
    for (int d = 0; d < array.rank(); ++d)
      added.strides[d] = array.dimensions[d].stride;
    known.push_back(added);
    return added.id;
  }

  /// Gives views that overlap one memory.
  void joinOverlapping(std::vector<Step> &steps) {
    for (Known &a : known)
      for (const Known &b : known)
        if (!a.bytes.clippedTo(b.bytes).empty() && a.id.memory != b.id.memory) {
          const int from = a.id.memory, to = b.id.memory;
          for (Known &other : known)
            other.id.memory = other.id.memory == from ? to : other.id.memory;
        }
    for (Step &step : steps) {
      for (NestAccess &access : step.accesses)
        access.storage = known[access.storage.view].id;
      for (UnaffectedCells &unaffected : step.unaffected)
        unaffected.storage = known[unaffected.storage.view].id;
    }
  }

  Index strideInBytes(StorageId id, int dimension) const {
    return known[id.view].strides[dimension] * known[id.view].elementSize;
  }
  Index largest() const {
    Index bytes = 0;
    for (const Known &one : known)
      bytes = std::max(bytes, one.bytes.size());
    return bytes;
  }

private:
  struct Known {
    StorageId id;
    Interval bytes;
    Index origin, elementSize;
    int rank;
    PerDimension<Index> strides{};
  };
  std::vector<Known> known;
};

} // namespace penumbra::runtime
