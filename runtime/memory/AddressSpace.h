// Pages, mappings, and the limits that a batch system may have put on them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace penumbra::runtime {

constexpr std::size_t hugePageSize = std::size_t{2} << 20;
std::size_t pageSize();

constexpr std::size_t roundUp(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

/// Whole pages of this process.
struct PageRange {
  std::byte *base = nullptr;
  std::size_t bytes = 0;
};

/// Maps `bytes` of the file `descriptor`, or of private memory if that is negative, at `skew` bytes
/// past the border of a huge page. Takes addresses only, no memory. Null on failure.
std::byte *mapAligned(std::size_t bytes, int descriptor = -1, std::uint64_t offset = 0,
                      std::size_t skew = 0);

/// `ulimit -v` in bytes; the largest value if there is none.
std::size_t addressSpaceLimit();

/// Whether `ulimit -f` allows a file of that size. Growing one past it would raise SIGXFSZ.
bool fileMayReach(std::uint64_t size);

} // namespace penumbra::runtime
