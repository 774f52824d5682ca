#include "runtime/memory/AddressSpace.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

namespace penumbra::runtime {

std::size_t pageSize() {
  static const auto size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return size;
}

std::byte *mapAligned(std::size_t bytes, int descriptor, std::uint64_t offset, std::size_t skew) {
  constexpr int anonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  void *reserved = mmap(nullptr, bytes + hugePageSize, PROT_NONE, anonymous, -1, 0);
  if (reserved == MAP_FAILED)
    return nullptr;
  const std::size_t lead = (skew - reinterpret_cast<std::uintptr_t>(reserved)) % hugePageSize;
  std::byte *base = static_cast<std::byte *>(reserved) + lead;
  if (mmap(base, bytes, PROT_READ | PROT_WRITE,
           MAP_FIXED | (descriptor < 0 ? anonymous : MAP_SHARED), descriptor,
           static_cast<off_t>(offset)) == MAP_FAILED) {
    munmap(reserved, bytes + hugePageSize);
    return nullptr;
  }
  if (lead > 0)
    munmap(reserved, lead);
  munmap(base + bytes, hugePageSize - lead);
  return base;
}

std::size_t addressSpaceLimit() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  return limit.rlim_cur;
}

bool fileMayReach(std::uint64_t size) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur;
}

} // namespace penumbra::runtime
