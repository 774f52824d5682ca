// A shadow cell that differs from its owner's element, and the error that names it.
#pragma once

#include "runtime/arrays/ArrayStorage.h"

namespace penumbra::runtime {

/// One node's part of a global array.
struct StoredArray {
  StoredArray(const ArrayRecord &record, std::string name);

  Index bytes() const { return section.size * elementSize; }
  std::byte *element(Index offset) const { return data + offset * elementSize; }
  /// The global indices of the element that is stored at `offset`.
  PerDimension<Index> indicesAt(Index offset) const;

  std::string name;
  LocalSection section;
  Index elementSize;
  std::byte *data;
};

struct StaleCell {
  const StoredArray *array;
  Index offset;
  int owner;
  const std::byte *held, *owners;
};

[[noreturn]] void failOnStaleCell(const Site *site, const StaleCell &cell);

} // namespace penumbra::runtime
