#include "runtime/memory/Snapshot.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

namespace penumbra::runtime {

Snapshot::Snapshot(std::vector<PageRange> shared)
    : ranges(std::move(shared)), descriptor(memfd_create("penumbra-snapshot", MFD_CLOEXEC)) {
  std::uint64_t size = 0;
  for (const PageRange range : ranges)
    size += range.bytes;
  error = descriptor < 0 ? errno : fileMayReach(size) ? 0 : EFBIG;
  for (const PageRange range : ranges)
    if (error == 0 && !append(range))
      error = errno;
}

Snapshot::~Snapshot() {
  if (descriptor >= 0)
    close(descriptor);
}

bool Snapshot::append(PageRange range) const {
  for (std::size_t done = 0; done < range.bytes;) {
    const ssize_t written = write(descriptor, range.base + done, range.bytes - done);
    if (written >= 0)
      done += written;
    else if (errno != EINTR)
      return false;
  }
  return true;
}

void Snapshot::replaceOriginals() const {
  int failure = error;
  off_t offset = 0;
  for (const PageRange range : ranges) {
    if (failure == 0 && mmap(range.base, range.bytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_FIXED, descriptor, offset) == MAP_FAILED)
      failure = errno;
    if (failure != 0)
      mprotect(range.base, range.bytes, PROT_NONE);
    offset += static_cast<off_t>(range.bytes);
  }
  if (failure != 0 && !ranges.empty())
    dprintf(STDERR_FILENO,
            "xmp: warning: cannot copy the arrays for a child of fork, which will crash if it "
            "touches them: %s\n",
            std::strerror(failure));
}

} // namespace penumbra::runtime
