#include "runtime/serial/Heap.h"

#include "runtime/base/Failure.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstring>
#include <utility>

namespace penumbra::runtime::serial {
namespace {

constexpr Index mebibyte = Index{1} << 20, mostBytes = Index{1} << 43;
constexpr Index slabBytes = Index{1} << 16, mostSmallBytes = 4096, smallUnit = 16, cacheLine = 64;
/// Blocks from this size on start in different cache sets, and keep their pages when released up to
/// the next.
constexpr Index leastLargeBytes = mebibyte / 4, mostKeptBytes = 32 * mebibyte;
constexpr Index staggerStep = 17 * cacheLine, staggerCount = 31;

/// Far from the system's own mappings, so that it is usually granted on all ranks.
void *reserve(Index bytes) {
  constexpr std::uintptr_t hint = std::uintptr_t{1} << 45;
  return mmap(reinterpret_cast<void *>(hint), bytes,
              PROT_READ | PROT_WRITE, // NOLINT(performance-no-int-to-ptr)
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

Index roundedUp(Index bytes, Index unit) { return ceilDiv(bytes, unit) * unit; }

} // namespace

Index Heap::reservableBytes() {
  Index bytes = mostBytes;
  for (const int resource : {RLIMIT_AS, RLIMIT_DATA})
    if (rlimit limit{}; getrlimit(resource, &limit) == 0)
      bytes =
          static_cast<Index>(std::min<rlim_t>(bytes, limit.rlim_cur / 2 / slabBytes * slabBytes));
  for (; bytes >= mebibyte; bytes = bytes / 2 / slabBytes * slabBytes)
    if (void *trial = reserve(bytes); trial != MAP_FAILED) {
      munmap(trial, bytes);
      return bytes;
    }
  return 0;
}

Heap::Heap(Index bytes)
    : bytes(bytes), slabsEnd(bytes / 8 / (2 * mebibyte) * (2 * mebibyte)),
      sizeClasses(mostSmallBytes / smallUnit + 1) {
  if (bytes == 0)
    return;
  void *mapped = reserve(bytes);
  if (mapped == MAP_FAILED)
    fail(nullptr, "cannot reserve {} bytes of addresses for the heap: {}", bytes,
         std::strerror(errno));
  start = static_cast<std::byte *>(mapped);
  madvise(start + slabsEnd, bytes - slabsEnd, MADV_HUGEPAGE);
  unused.give(slabsEnd, bytes - slabsEnd);
  sizeInSlab.push_back(0); // so that an access just below the first block stays in the heap
}

std::optional<Index> Heap::allocateSmall(Index size) {
  auto &[released, rest] = sizeClasses[size / smallUnit];
  if (!released.empty()) {
    const Index offset = released.back();
    released.pop_back();
    return offset;
  }
  if (rest.size() < size) {
    rest = Interval{0, slabBytes}.shifted(static_cast<Index>(sizeInSlab.size()) * slabBytes);
    if (rest.end > slabsEnd) {
      rest = {};
      return std::nullopt;
    }
    sizeInSlab.push_back(size);
  }
  return std::exchange(rest.begin, rest.begin + size);
}

std::optional<Index> Heap::allocate(Index size, Index alignment, bool isZeroed) {
  if (size <= 0 || size > bytes)
    return std::nullopt;
  std::optional<Index> offset;
  if (size <= mostSmallBytes && alignment <= smallUnit) {
    offset = allocateSmall(roundedUp(size, smallUnit));
  } else {
    const bool isLarge = size >= leastLargeBytes;
    const Index stagger = isLarge ? largeBlocks % staggerCount * staggerStep : 0;
    const Index length = roundedUp(size + stagger + std::max<Index>(alignment - cacheLine, 0),
                                   isLarge ? mostSmallBytes : cacheLine);
    const std::optional<std::uint64_t> taken = unused.take(length);
    if (!taken)
      return std::nullopt;
    const auto first = static_cast<Index>(*taken);
    offset = roundedUp(first + stagger, alignment);
    blocks[*offset] = {{first, first + length}, size};
    largeBlocks += isLarge ? 1 : 0;
  }
  if (!offset || !isZeroed)
    return offset;
  const Index page = sysconf(_SC_PAGESIZE);
  const Interval pages = size < mebibyte
                             ? Interval{*offset, *offset}
                             : Interval{roundedUp(*offset, page), (*offset + size) / page * page};
  dropPages(pages);
  std::memset(start + *offset, 0, pages.begin - *offset);
  std::memset(start + pages.end, 0, *offset + size - pages.end);
  return offset;
}

bool Heap::release(Index offset) {
  const Interval block = blockAt(offset);
  if (block.empty() || block.begin != offset)
    return false;
  if (offset < slabsEnd) {
    sizeClasses[block.size() / smallUnit].released.push_back(offset);
    return true;
  }
  const Interval taken = blocks.extract(offset).mapped().taken;
  largeBlocks -= block.size() >= leastLargeBytes ? 1 : 0;
  if (block.size() > mostKeptBytes)
    dropPages(taken);
  unused.give(taken.begin, taken.size());
  return true;
}

Interval Heap::blockAt(Index offset) const {
  if (offset < slabsEnd) {
    const auto slab = static_cast<std::size_t>(offset / slabBytes);
    const Index size = offset >= 0 && slab < sizeInSlab.size() ? sizeInSlab[slab] : 0;
    return size == 0 ? Interval{} : Interval{0, size}.shifted(offset - offset % slabBytes % size);
  }
  const auto next = blocks.upper_bound(offset);
  const Interval block =
      next == blocks.begin()
          ? Interval{}
          : Interval{0, std::prev(next)->second.size}.shifted(std::prev(next)->first);
  return block.contains(offset) ? block : Interval{};
}

void Heap::dropPages(Interval range) const {
  static const Index page = sysconf(_SC_PAGESIZE);
  const Interval pages{roundedUp(range.begin, page), range.end / page * page};
  if (!pages.empty())
    madvise(start + pages.begin, pages.size(), MADV_DONTNEED);
}

} // namespace penumbra::runtime::serial
