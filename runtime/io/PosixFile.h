// Owns a file descriptor. Local; methods do all that is asked, or throw IoError.
#pragma once

#include "runtime/io/IoError.h"
#include "runtime/mapping/Index.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace penumbra::runtime {

enum class Flow : unsigned char { Read, Write };

class PosixFile {
public:
  PosixFile() = default;
  /// Takes the result of a call such as `open`, and fails with "cannot <action>" if that did.
  PosixFile(int result, std::string_view action);
  PosixFile(PosixFile &&other) noexcept { *this = std::move(other); }
  PosixFile &operator=(PosixFile &&other) noexcept {
    std::swap(descriptor, other.descriptor);
    std::swap(isRegular, other.isRegular);
    return *this;
  }
  ~PosixFile() {
    if (descriptor >= 0)
      ::close(descriptor);
  }

  int get() const { return descriptor; }
  Index size() const;
  void transfer(Flow flow, void *data, Interval bytes) const;
  /// Waits for a lock of type F_RDLCK or F_WRLCK, or with F_UNLCK releases it, as closing does too.
  void lock(short type, Interval bytes) const;
  void close() { requireSystem(::close(std::exchange(descriptor, -1)) == 0, "close it"); }

  /// These three do nothing to a device such as /dev/null.
  void flush() const { requireSystem(!isRegular || fsync(descriptor) == 0, "flush it"); }
  void resize(Index bytes) const;
  /// Makes the file at least that long, with disk space behind the new bytes, or leaves it alone.
  void reserve(Index bytes) const;

private:
  void requireWithinLimit(Index bytes) const;

  int descriptor = -1;
  bool isRegular = false;
};

} // namespace penumbra::runtime
