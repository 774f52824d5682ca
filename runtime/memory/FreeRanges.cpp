#include "runtime/memory/FreeRanges.h"

#include <algorithm>

namespace penumbra::runtime {

std::optional<std::uint64_t> FreeRanges::take(std::uint64_t bytes) {
  const auto range = std::find_if(sizeAt.begin(), sizeAt.end(),
                                  [bytes](const auto &entry) { return entry.second >= bytes; });
  if (range == sizeAt.end())
    return std::nullopt;
  const auto [offset, size] = *range;
  sizeAt.erase(range);
  if (size > bytes)
    sizeAt.emplace(offset + bytes, size - bytes);
  return offset;
}

bool FreeRanges::hasRoomFor(std::uint64_t bytes) const {
  return std::any_of(sizeAt.begin(), sizeAt.end(),
                     [bytes](const auto &entry) { return entry.second >= bytes; });
}

void FreeRanges::give(std::uint64_t offset, std::uint64_t bytes) {
  const auto absorbNext = [this](auto range) {
    const auto next = std::next(range);
    if (next != sizeAt.end() && range->first + range->second == next->first) {
      range->second += next->second;
      sizeAt.erase(next);
    }
  };
  const auto range = sizeAt.emplace(offset, bytes).first;
  absorbNext(range);
  if (range != sizeAt.begin())
    absorbNext(std::prev(range));
}

} // namespace penumbra::runtime
