#include "runtime/memory/Arena.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace penumbra::runtime {
namespace {

constexpr std::uint64_t hugePageSize = slabSpan(0);
constexpr int collapseAdvice = 25; // MADV_COLLAPSE, which glibc names only since 2.37

/// Growing a file past this limit would raise SIGXFSZ.
bool fileMayReach(std::uint64_t size) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur;
}

bool changeSegment(int mode, std::uint64_t offset, std::size_t bytes) {
  while (fallocate(ownSegment(), mode, static_cast<off_t>(offset), static_cast<off_t>(bytes)) != 0)
    if (errno != EINTR)
      return false;
  return true;
}

} // namespace

std::size_t pageSize() {
  static const auto size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return size;
}

std::uint64_t SlabTable::offsetOf(const void *pointer) const noexcept {
  for (unsigned rest = mapped.load(std::memory_order_acquire); rest != 0; rest &= rest - 1) {
    const int slab = __builtin_ctz(rest);
    const std::uint64_t distance =
        reinterpret_cast<std::uintptr_t>(pointer) -
        reinterpret_cast<std::uintptr_t>(bases[slab].load(std::memory_order_relaxed));
    if (distance < slabSpan(slab))
      return slabSpan(slab) + distance;
  }
  return 0;
}

void SlabTable::add(int slab, std::byte *base) {
  bases[slab] = base;
  mapped |= 1U << slab;
}

void Arena::adopt(std::byte *base, int slab) {
  slabs.add(slab, base);
  unused.give(slabSpan(slab), slabSpan(slab));
}

std::byte *Arena::take(std::size_t bytes) {
  std::optional<std::uint64_t> offset = unused.take(bytes);
  if (!offset && addSlab(bytes))
    offset = unused.take(bytes);
  if (!offset)
    return nullptr;
  std::byte *pages = slabs.addressOf(*offset);
  // The last page comes first, as it sets the size of the file.
  if (!reserve(*offset + bytes - pageSize(), pageSize())) {
    unused.give(*offset, bytes);
    return nullptr;
  }
  requestHugePages(*offset, bytes);
  if (reserve(*offset, bytes))
    return pages;
  changeSegment(FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, *offset, bytes);
  unused.give(*offset, bytes);
  return nullptr;
}

void Arena::give(std::byte *pages, std::size_t bytes) {
  const std::uint64_t offset = slabs.offsetOf(pages);
  const bool discarded =
      !slabs.isPinned(slabOf(offset)) &&
      (backing == Backing::Segment
           ? changeSegment(FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, bytes)
           : madvise(pages, bytes, MADV_DONTNEED) == 0);
  if (!discarded)
    std::memset(pages, 0, bytes);
  unused.give(offset, bytes);
}

bool Arena::addSlab(std::size_t bytes) {
  int slab = 0;
  while (slab < slabLimit && (slabs.has(slab) || slabSpan(slab) < bytes))
    ++slab;
  if (slab == slabLimit || backing == Backing::Pool)
    return false;
  if (backing == Backing::Segment && !fileMayReach(slabSpan(slab) + bytes))
    return false;
  std::byte *base = mapSlab(backing == Backing::Segment ? ownSegment() : -1, slab);
  if (!base)
    return false;
  adopt(base, slab);
  return true;
}

// A shared page that cannot be had on first touch is a SIGBUS, so it is claimed in advance.
bool Arena::reserve(std::uint64_t offset, std::size_t bytes) const {
  return backing != Backing::Segment ||
         (fileMayReach(offset + bytes) && changeSegment(0, offset, bytes));
}

// Covers the huge pages that end within the range. The one that holds its end is left to the next
// range, so no memory is spent on rounding, and neighbouring small arrays share huge pages.
void Arena::requestHugePages(std::uint64_t offset, std::size_t bytes) {
  const std::uint64_t first = offset / hugePageSize * hugePageSize;
  const std::uint64_t end = (offset + bytes) / hugePageSize * hugePageSize;
  if (first == end)
    return;
  if (backing == Backing::Private) {
    hugePagesRefused = madvise(slabs.addressOf(first), end - first, MADV_HUGEPAGE) != 0;
    return;
  }
  // Most systems ignore MADV_HUGEPAGE on shared memory. MADV_COLLAPSE (Linux 6.1) works whatever
  // the policy, given one small page in each huge one.
  for (std::uint64_t page = first; page < end; page += hugePageSize)
    if (backing == Backing::Segment)
      reserve(page, pageSize());
    else
      __atomic_fetch_or(reinterpret_cast<volatile char *>(slabs.addressOf(page)), 0,
                        __ATOMIC_RELAXED);
  hugePagesRefused =
      madvise(slabs.addressOf(first), end - first, collapseAdvice) != 0 && errno == EINVAL;
}

} // namespace penumbra::runtime
