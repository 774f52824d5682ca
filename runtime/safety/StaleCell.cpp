#include "runtime/safety/StaleCell.h"

#include "runtime/base/Failure.h"

namespace penumbra::runtime {

StoredArray::StoredArray(const ArrayRecord &record, std::string name)
    : name(std::move(name)), section(record.layout.sectionOf(record.node)),
      elementSize(record.elementSize), data(static_cast<std::byte *>(record.data)) {}

PerDimension<Index> StoredArray::indicesAt(Index offset) const {
  PerDimension<Index> indices{};
  for (int d = 0; d < section.rank; ++d)
    indices[d] = section.stored[d][offset / section.strides[d] % section.stored[d].size()];
  return indices;
}

void failOnStaleCell(const Site *site, const StaleCell &cell) {
  const PerDimension<Index> indices = cell.array->indicesAt(cell.offset);
  std::string element = cell.array->name;
  for (int d = 0; d < cell.array->section.rank; ++d)
    element += fmt::format("[{}]", indices[d]);
  fail(site,
       "this loop computes from a stale shadow: {} is not what its owner, rank {}, now holds; put "
       "'reflect ({})' before the loop, or give it the clause 'stale' if old values are meant",
       element, cell.owner, cell.array->name);
}

} // namespace penumbra::runtime
