#include "runtime/memory/Arena.h"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace penumbra::runtime {
namespace {

constexpr int collapseAdvice = 25; // MADV_COLLAPSE, which glibc names only since 2.37

std::byte *startOfHugePage(std::byte *address) {
  return address - reinterpret_cast<std::uintptr_t>(address) % hugePageSize;
}

} // namespace

SharedOffset SlabTable::offsetOf(const void *pointer) const noexcept {
  const int slab = find(pointer);
  return slab == none
             ? notShared
             : offsets[slab] + (static_cast<const std::byte *>(pointer) - rangeOf(slab).base);
}

int SlabTable::add(PageRange range, SharedOffset offset) {
  const int slab = static_cast<int>(std::find(ranges.begin(), ranges.end(), 0U) - ranges.begin());
  offsets[slab] = offset;
  ranges[slab] = reinterpret_cast<std::uintptr_t>(range.base) / hugePageSize * sizeLimit +
                 range.bytes / sizeUnit;
  used = std::max(used.load(), slab + 1);
  return slab;
}

void Arena::adopt(PageRange range, SharedOffset offset) {
  unused[slabs.add(range, offset)].give(0, range.bytes);
}

std::byte *Arena::take(std::size_t bytes) {
  std::byte *pages = takeUnused(bytes);
  if (!pages && (addSlab(slabSizeFor(bytes)) || addSlab(bytes)))
    pages = takeUnused(bytes);
  if (!pages)
    return nullptr;
  requestHugePages(pages, bytes);
  if (reserve(pages, bytes))
    return pages;
  // Not by give, which might write to pages that cannot be had.
  const int slab = slabs.find(pages);
  unused[slab].give(pages - slabs.rangeOf(slab).base, bytes);
  if (!slabs.pinnerOf(slab))
    madvise(pages, bytes, MADV_REMOVE);
  return nullptr;
}

// Pages go back by munmap and madvise only. MPI libraries intercept those to drop what they have
// registered with a network card, and would not notice a hole punched by fallocate.
void Arena::give(std::byte *pages, std::size_t bytes) {
  const int slab = slabs.find(pages);
  const PageRange whole = slabs.rangeOf(slab);
  unused[slab].give(pages - whole.base, bytes);
  PageRange discarded{pages, bytes};
  if (backing != Backing::Pool && unused[slab].hasRoomFor(whole.bytes)) {
    if (SlabPinner *pinner = slabs.pinnerOf(slab).exchange(nullptr))
      pinner->letGoOf(whole);
    if (backing == Backing::Private) {
      unused.erase(slab);
      slabs.remove(slab);
      munmap(whole.base, whole.bytes);
      return;
    }
    discarded = whole;
  }
  if (backing == Backing::Pool || slabs.pinnerOf(slab) ||
      madvise(discarded.base, discarded.bytes,
              backing == Backing::Segment ? MADV_REMOVE : MADV_DONTNEED) != 0)
    std::memset(pages, 0, bytes);
}

std::size_t Arena::mappedBytes() const {
  std::size_t bytes = 0;
  for (const auto &[slab, ranges] : unused)
    bytes += slabs.rangeOf(slab).bytes;
  return bytes;
}

std::byte *Arena::takeUnused(std::size_t bytes) {
  for (auto &[slab, ranges] : unused)
    if (const std::optional<std::uint64_t> distance = ranges.take(bytes))
      return slabs.rangeOf(slab).base + *distance;
  return nullptr;
}

// Slabs must be few, since an MPI window may take only 64, and yet waste few addresses. So the
// usual size doubles from 2 to 32 MiB, and then with every third slab: 32 slabs hold 48 GiB, and
// the newest is at most a quarter of them all. Arrays tend to come in equal sizes, so a slab is cut
// to a whole number of the one that is asked for.
std::size_t Arena::slabSizeFor(std::size_t bytes) const {
  const std::size_t count = unused.size();
  const std::size_t doublings = std::min({count, (count + 8) / 3, std::size_t{20}});
  const std::size_t usual = std::min(hugePageSize << doublings, addressSpaceLimit() / 16);
  const std::size_t arrays = std::max<std::size_t>(usual / bytes, 1);
  // A small block in the spare end of a large array's slab would keep it from being unmapped.
  return arrays == 1 && backing == Backing::Private ? bytes : roundUp(arrays * bytes, hugePageSize);
}

bool Arena::addSlab(std::size_t bytes) {
  if (backing == Backing::Pool || unused.size() == slabLimit)
    return false;
  const SegmentSlab slab =
      backing == Backing::Segment ? growSegment(bytes) : SegmentSlab{{mapAligned(bytes), bytes}};
  if (slab.range.base)
    adopt(slab.range, slab.offset);
  return slab.range.base != nullptr;
}

// A shared page that cannot be had on first touch is a SIGBUS, so it is claimed in advance.
bool Arena::reserve(const std::byte *pages, std::size_t bytes) const {
  return backing != Backing::Segment || reserveInSegment(slabs.offsetOf(pages), bytes);
}

// Covers the huge pages that end within the range. A small range leaves the one that holds its end
// to the next range, so that a program with little data spends no memory on rounding.
void Arena::requestHugePages(std::byte *pages, std::size_t bytes) {
  constexpr std::size_t leastBytesToRoundUp = hugePageSize / 16;
  const PageRange slab = slabs.rangeOf(slabs.find(pages));
  std::byte *reach = pages + bytes + (bytes >= leastBytesToRoundUp ? hugePageSize - 1 : 0);
  std::byte *first = startOfHugePage(pages),
            *end = startOfHugePage(std::min(reach, slab.base + slab.bytes));
  if (first == end)
    return;
  if (backing == Backing::Private) {
    hugePagesRefused = madvise(first, end - first, MADV_HUGEPAGE) != 0;
    return;
  }
  // Most systems ignore MADV_HUGEPAGE on shared memory. MADV_COLLAPSE (Linux 6.1) works whatever
  // the policy, given one small page in each huge one.
  for (std::byte *page = first; page < end; page += hugePageSize)
    if (backing == Backing::Pool)
      __atomic_fetch_or(reinterpret_cast<volatile char *>(page), 0, __ATOMIC_RELAXED);
    else if (!reserve(page, pageSize()))
      return;
  hugePagesRefused = madvise(first, end - first, collapseAdvice) != 0 && errno == EINVAL;
}

} // namespace penumbra::runtime
