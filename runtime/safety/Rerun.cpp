#include "runtime/safety/Rerun.h"

#include <cstring>

namespace penumbra::runtime {
namespace {

/// Each word is mixed apart from the others, so that the processor overlaps them.
void mix(ResultHash &hash, std::uint64_t word) {
  word = (word + ++hash.words * 0x9e3779b97f4a7c15U) * 0xbf58476d1ce4e5b9U;
  hash.sum += (word ^ word >> 32) * 0x94d049bb133111ebU;
}

/// Adding 0 makes the two zeros equal: a weight of 0 keeps the sign of what it multiplies.
template <typename Real>
ResultHash mixReals(ResultHash hash, const std::byte *first, const std::byte *end) {
  for (; first < end; first += sizeof(Real)) {
    Real real;
    std::memcpy(&real, first, sizeof real);
    const double value = static_cast<double>(real) + 0.0;
    std::uint64_t word = 0;
    std::memcpy(&word, &value, sizeof word);
    mix(hash, word);
  }
  return hash;
}

ResultHash mixNumbers(ResultHash hash, const void *start, Index size, xmprt_type type) {
  const auto *first = static_cast<const std::byte *>(start), *end = first + size;
  switch (type) {
  case XMPRT_FLOAT:
  case XMPRT_FLOAT_COMPLEX:
    return mixReals<float>(hash, first, end);
  case XMPRT_DOUBLE:
  case XMPRT_DOUBLE_COMPLEX:
    return mixReals<double>(hash, first, end);
  case XMPRT_LONG_DOUBLE:
  case XMPRT_LONG_DOUBLE_COMPLEX:
    return mixReals<long double>(hash, first, end);
  default:
    for (; first < end; ++first)
      mix(hash, std::to_integer<std::uint64_t>(*first));
    return hash;
  }
}

/// Visits the offset and the length of each run of owned elements along the last dimension.
template <typename Visit>
void forEachOwnedRun(const LocalSection &section, const Visit &visit, int d = 0, Index offset = 0) {
  const Stripes &owned = section.owned[d];
  for (Interval run = owned.runFrom(owned.hull().begin); !run.empty();
       run = owned.runFrom(run.end)) {
    const Index first = offset + section.stored[d].countBelow(run.begin) * section.strides[d];
    if (d + 1 == section.rank)
      visit(first, run.size());
    else
      for (Index n = 0; n < run.size(); ++n)
        forEachOwnedRun(section, visit, d + 1, first + n * section.strides[d]);
  }
}

void append(std::vector<std::byte> &bytes, const void *first, std::size_t size) {
  const auto *start = static_cast<const std::byte *>(first);
  bytes.insert(bytes.end(), start, start + size);
}

} // namespace

Rerun::Rerun(const Site *site, std::vector<StaleCell> staleCells, std::vector<WrittenArray> arrays)
    : site(site), cells(std::move(staleCells)), written(std::move(arrays)), harmful(cells.size()) {
  for (const WrittenArray &array : written)
    append(savedArrays.emplace_back(), array.part.data, array.part.bytes());
  for (const StaleCell &cell : cells)
    append(savedCells, cell.array->element(cell.offset), cell.array->elementSize);
  prepareRun(cells.size());
}

void Rerun::save(const void *variable, std::size_t size) { append(savedVariables, variable, size); }

void Rerun::restore(void *variable, std::size_t size) {
  std::copy_n(savedVariables.data() + restoredBytes, size, static_cast<std::byte *>(variable));
  restoredBytes += size;
}

void Rerun::addResult(const void *variable, Index size, xmprt_type type) {
  hash = mixNumbers(hash, variable, size, type);
}

std::uint64_t Rerun::takeResult() {
  for (const WrittenArray &array : written)
    forEachOwnedRun(array.part.section, [&](Index offset, Index count) {
      for (const auto &[start, size, type] : array.numbers)
        if (size == array.part.elementSize)
          addResult(array.part.element(offset), count * size, type);
        else
          for (Index n = 0; n < count; ++n)
            addResult(array.part.element(offset + n) + start, size, type);
    });
  return std::exchange(hash, {}).sum;
}

void Rerun::prepareRun(std::size_t freshCount) {
  fresh = freshCount;
  for (std::size_t n = 0; n < cells.size(); ++n)
    std::memcpy(cells[n].array->element(cells[n].offset),
                n < fresh ? cells[n].owners : cells[n].held, cells[n].array->elementSize);
}

bool Rerun::repeats() {
  const std::uint64_t result = takeResult();
  // A third run that differs from the second shows that something else changes the results.
  const bool isInnocent = ++runs == 2 ? result == freshResult : runs == 3 && result != staleResult;
  if (runs == 1)
    freshResult = result;
  else if (runs == 2)
    staleResult = result;
  else
    (result == staleResult ? harmless : harmful) = fresh;

  if (isInnocent) {
    // An `async` exchange may have filled a cell since the nest began.
    const std::byte *arrived = savedCells.data();
    for (const StaleCell &cell : cells) {
      if (std::memcmp(arrived, cell.held, cell.array->elementSize) != 0)
        std::memcpy(cell.array->element(cell.offset), arrived, cell.array->elementSize);
      arrived += cell.array->elementSize;
    }
    return false;
  }
  if (runs >= 3 && harmful == harmless + 1)
    failOnStaleCell(site, cells[harmless]);

  for (std::size_t n = 0; n < written.size(); ++n)
    std::copy(savedArrays[n].begin(), savedArrays[n].end(), written[n].part.data);
  restoredBytes = 0;
  prepareRun(runs <= 2 ? 0 : (harmless + harmful) / 2);
  return true;
}

} // namespace penumbra::runtime
