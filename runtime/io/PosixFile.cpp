#include "runtime/io/PosixFile.h"

#include <sys/resource.h>

namespace penumbra::runtime {

PosixFile::PosixFile(int result, std::string_view action) : descriptor(result) {
  requireSystem(descriptor >= 0, action);
  struct stat status{};
  isRegular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

Index PosixFile::size() const {
  const Index end = lseek(descriptor, 0, SEEK_END);
  requireSystem(end >= 0, "find its size");
  return end;
}

/// The kernel would end the process with SIGXFSZ.
void PosixFile::requireWithinLimit(Index bytes) const {
  rlimit limit{};
  if (isRegular && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
      static_cast<rlim_t>(bytes) > limit.rlim_cur)
    throw IoError(fmt::format("cannot write up to byte {}: the file size limit (ulimit -f) is {}",
                              bytes, limit.rlim_cur));
}

void PosixFile::transfer(Flow flow, void *data, Interval bytes) const {
  if (flow == Flow::Write)
    requireWithinLimit(bytes.end);
  for (Interval rest = bytes; !rest.empty();) {
    std::byte *next = static_cast<std::byte *>(data) + (rest.begin - bytes.begin);
    const Index moved = flow == Flow::Read ? pread(descriptor, next, rest.size(), rest.begin)
                                           : pwrite(descriptor, next, rest.size(), rest.begin);
    if (moved == 0)
      throw IoError(fmt::format("it ends at byte {}, but {} are needed", rest.begin, rest.end));
    requireSystem(moved > 0 || errno == EINTR, flow == Flow::Read ? "read it" : "write it");
    rest.begin += std::max<Index>(moved, 0);
  }
}

void PosixFile::lock(short type, Interval bytes) const {
  struct flock range{};
  range.l_type = type;
  range.l_start = bytes.begin;
  range.l_len = bytes.size();
  while (fcntl(descriptor, F_SETLKW, &range) != 0)
    requireSystem(errno == EINTR, "lock it");
}

void PosixFile::resize(Index bytes) const {
  requireSystem(!isRegular || ftruncate(descriptor, bytes) == 0, "set its size");
}

void PosixFile::reserve(Index bytes) const {
  const Index oldSize = size();
  if (!isRegular || bytes <= oldSize)
    return;
  requireWithinLimit(bytes);
  // Not posix_fallocate, which writes to every block where the file system cannot reserve.
  int error = EINTR;
  while (error == EINTR)
    error = fallocate(descriptor, 0, oldSize, bytes - oldSize) == 0 ? 0 : errno;
  const bool failed = error != 0 && error != EOPNOTSUPP;
  resize(failed ? oldSize : bytes);
  if (failed)
    throw IoError(fmt::format("cannot grow it to {} bytes: {}", bytes, std::strerror(error)));
}

} // namespace penumbra::runtime
