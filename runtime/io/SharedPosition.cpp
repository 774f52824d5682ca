#include "runtime/io/SharedPosition.h"

#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

namespace penumbra::runtime {
namespace {

/// Closing the file releases its lock.
struct OpenFile {
  int descriptor;

  explicit OpenFile(const std::string &path)
      : descriptor(open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)) {}
  OpenFile(const OpenFile &) = delete;
  OpenFile &operator=(const OpenFile &) = delete;
  ~OpenFile() {
    if (descriptor >= 0)
      close(descriptor);
  }
};

} // namespace

void SharedPosition::update(const std::function<void(Index &)> &change) const {
  const auto require = [&](bool succeeded) {
    if (!succeeded)
      throw IoError(
          fmt::format("cannot keep the shared position in '{}': {}", path, std::strerror(errno)));
  };
  const OpenFile file(path);
  require(file.descriptor >= 0);
  while (lockf(file.descriptor, F_LOCK, 0) != 0)
    require(errno == EINTR);

  Index position = initial;
  require(pread(file.descriptor, &position, sizeof position, 0) >= 0);
  change(position);
  require(pwrite(file.descriptor, &position, sizeof position, 0) == sizeof position);
}

void SharedPosition::reset(Index position, bool cleansUp) {
  initial = position;
  if (cleansUp)
    unlink(path.c_str());
}

} // namespace penumbra::runtime
