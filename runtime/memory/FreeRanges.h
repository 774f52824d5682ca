// First-fit bookkeeping of the unused offsets of a slab. Pure: it touches no memory.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

namespace penumbra::runtime {

class FreeRanges {
public:
  /// The lowest offset with room, which is then in use.
  std::optional<std::uint64_t> take(std::uint64_t bytes);
  bool hasRoomFor(std::uint64_t bytes) const;

  /// Joins the range to its free neighbours.
  void give(std::uint64_t offset, std::uint64_t bytes);

private:
  std::map<std::uint64_t, std::uint64_t> sizeAt;
};

} // namespace penumbra::runtime
