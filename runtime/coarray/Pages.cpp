#include "runtime/coarray/Pages.h"

#include "runtime/base/Failure.h"
#include "runtime/memory/AddressSpace.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

namespace penumbra::runtime {
namespace {

std::vector<xmprt_coarray *> &coarrays() {
  static auto &registered = *new std::vector<xmprt_coarray *>;
  return registered;
}

Index addressOf(const xmprt_coarray &coarray) { return reinterpret_cast<Index>(coarray.local); }

/// The pages of all coarrays, joined where they touch.
std::vector<Interval> occupiedPages() {
  const auto page = static_cast<Index>(pageSize());
  std::vector<Interval> each, joined;
  for (const xmprt_coarray *coarray : coarrays())
    if (!coarray->is_constant && coarray->bytes > 0)
      each.push_back({floorDiv(addressOf(*coarray), page) * page,
                      ceilDiv(addressOf(*coarray) + coarray->bytes, page) * page});
  std::sort(each.begin(), each.end(), [](Interval a, Interval b) { return a.begin < b.begin; });
  for (const Interval pages : each)
    if (!joined.empty() && pages.begin <= joined.back().end)
      joined.back().end = std::max(joined.back().end, pages.end);
    else
      joined.push_back(pages);
  return joined;
}

/// An old size of 0 asks for a second mapping. Libraries that hook mremap drop its last argument.
void *mapAgain(std::byte *pages, std::size_t bytes, std::byte *at) {
  const long flags = MREMAP_MAYMOVE | (at ? MREMAP_FIXED : 0);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<void *>(syscall(SYS_mremap, pages, std::size_t{0}, bytes, flags, at));
}

bool isZero(const std::byte *page) {
  return *page == std::byte{0} && std::memcmp(page, page + 1, pageSize() - 1) == 0;
}

} // namespace

const std::vector<xmprt_coarray *> &registeredCoarrays() { return coarrays(); }

std::vector<PageRun> layOutCoarrays(Index start) {
  const std::vector<Interval> occupied = occupiedPages();
  std::vector<Index> offsets(occupied.size(), XMPRT_NONE);
  std::vector<PageRun> runs;
  for (xmprt_coarray *coarray : coarrays()) {
    const Index address = addressOf(*coarray);
    coarray->offset = 0;
    if (coarray->is_constant || coarray->bytes == 0)
      continue;
    const auto pages = std::partition_point(occupied.begin(), occupied.end(),
                                            [&](Interval each) { return each.end <= address; });
    Index &offset = offsets[pages - occupied.begin()];
    if (offset == XMPRT_NONE) {
      offset = std::exchange(start, start + pages->size());
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      runs.push_back({reinterpret_cast<std::byte *>(pages->begin), pages->size(), offset});
    }
    coarray->offset = offset + (address - pages->begin);
  }
  return runs;
}

bool canMapTwice(std::byte *block) {
  void *trial = mapAgain(block, pageSize(), nullptr);
  return trial != MAP_FAILED && munmap(trial, pageSize()) == 0;
}

// mprotect must split the mappings at the ends of the run just as mremap must, and can be undone.
bool canReplace(const PageRun &run) {
  const bool splits = mprotect(run.first, run.bytes, PROT_READ) == 0;
  mprotect(run.first, run.bytes, PROT_READ | PROT_WRITE);
  return splits;
}

void moveIntoBlock(const PageRun &run, std::byte *block) {
  for (Index done = 0; done < run.bytes; done += static_cast<Index>(pageSize()))
    if (!isZero(run.first + done))
      std::memcpy(block + run.offset + done, run.first + done, pageSize());
  // An MPI library that has registered the old pages with a network card notices only this call.
  madvise(run.first, run.bytes, MADV_DONTNEED);
  if (mapAgain(block + run.offset, run.bytes, run.first) == MAP_FAILED)
    fail(nullptr, "cannot share {} bytes of coarrays: {}", run.bytes, std::strerror(errno));
}

} // namespace penumbra::runtime

void xmprt_register_coarrays(xmprt_coarray *const *coarrays) {
  for (; *coarrays; ++coarrays)
    penumbra::runtime::coarrays().push_back(*coarrays);
}
