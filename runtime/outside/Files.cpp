// File descriptors. All ranks see rank 0's numbers, and only rank 0 uses them.
#include "runtime/base/World.h"
#include "runtime/outside/Refused.h"
#include "runtime/outside/Replacements.h"

#include <cstdarg>
#include <cstdlib>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <termios.h>
#include <unistd.h>

// What _FORTIFY_SOURCE makes of some calls.
extern "C" {
int __open_2(const char *path, int flags);
int __openat_2(int folder, const char *path, int flags);
ssize_t __read_chk(int descriptor, void *data, size_t bytes, size_t room);
ssize_t __pread_chk(int descriptor, void *data, size_t bytes, off_t offset, size_t room);
}

namespace penumbra::runtime {
namespace {

static_assert(sizeof(off_t) == sizeof(off64_t) && sizeof(struct stat) == sizeof(struct stat64));

// A variadic function's last argument is declared here. Linux passes it in the same register.

int openAt(int folder, const char *path, int flags, mode_t mode) {
  return once({Call::Effect, "open", folder, path, flags},
              [&] { return openat(folder, path, flags, mode); });
}

int openFile(const char *path, int flags, mode_t mode) {
  return openAt(AT_FDCWD, path, flags, mode);
}

int controlFile(int descriptor, int command, void *argument) {
  return once(
      {Call::Effect, "fcntl", descriptor, command},
      [&] { return fcntl(descriptor, command, argument); },
      [&](SharedCall &step, int) {
        if (command == F_GETLK || command == F_OFD_GETLK)
          step.share(argument, sizeof(struct flock));
      });
}

int controlDevice(int descriptor, unsigned long request, void *argument) {
  if (request != TIOCGWINSZ && request != FIONREAD && sharesCalls())
    refuse(__builtin_return_address(0), fmt::format("'ioctl' with request {:#x}", request),
           "only TIOCGWINSZ and FIONREAD are implemented");
  return once(
      {Call::Effect, "ioctl", descriptor, request},
      [&] { return ioctl(descriptor, request, argument); },
      [&](SharedCall &step, int) {
        step.share(argument, request == TIOCGWINSZ ? sizeof(winsize) : sizeof(int));
      });
}

/// What threads print may depend on which of them is first, so the ranks could not match it.
ssize_t writeBytes(int descriptor, const void *data, std::size_t bytes) {
  if (sharesCalls() && !isInSerialCode())
    return writeWithoutWaiting(descriptor, data, bytes);
  return once({Call::Effect, "write", descriptor, bytes},
              [&] { return write(descriptor, data, bytes); });
}

int printList(int descriptor, const char *format, va_list arguments) {
  char *text = nullptr;
  const int length = vasprintf(&text, format, arguments);
  if (length < 0)
    return length;
  const ssize_t written = writeBytes(descriptor, text, length);
  std::free(text);
  return static_cast<int>(written);
}

int printListChecked(int descriptor, int /*level*/, const char *format, va_list arguments) {
  return printList(descriptor, format, arguments);
}

template <typename... Level>
int print(int descriptor, Level... /*level*/, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = printList(descriptor, format, arguments);
  va_end(arguments);
  return length;
}

template <auto real, typename... Offset>
ssize_t readScattered(int descriptor, const iovec *pieces, int count, Offset... offset) {
  return once(
      {Call::Effect, "readv", descriptor, count, offset...},
      [&] { return real(descriptor, pieces, count, offset...); },
      [&](SharedCall &step, ssize_t left) {
        for (const iovec *piece = pieces; left > 0; left -= static_cast<ssize_t>(piece++->iov_len))
          step.share(piece->iov_base, std::min<std::size_t>(piece->iov_len, left));
      });
}

int pollFiles(pollfd *files, nfds_t count, int timeout) {
  return once(
      {Call::Effect, "poll", count, timeout}, [&] { return poll(files, count, timeout); },
      [&](SharedCall &step, int) { step.share(files, count * sizeof *files); });
}

/// The other ranks may be on hosts that lack the file, so they get a copy in plain memory.
void *mapFile(void *address, std::size_t bytes, int protection, int flags, int descriptor,
              off_t offset) {
  if ((flags & MAP_ANONYMOUS) || !sharesCalls())
    return mmap(address, bytes, protection, flags, descriptor, offset);
  if (flags & MAP_SHARED)
    refuse(__builtin_return_address(0), "'mmap' with MAP_SHARED", refused::sharedMappings);
  const int whileCopying = protection | PROT_READ;
  void *mapping = MAP_FAILED;
  const auto mapAndMeasure = [&]() -> ssize_t {
    struct stat file{};
    mapping = mmap(address, bytes, whileCopying, flags, descriptor, offset);
    if (mapping == MAP_FAILED || fstat(descriptor, &file) != 0)
      return -1;
    return std::clamp<ssize_t>(file.st_size - offset, 0, static_cast<ssize_t>(bytes));
  };
  const auto copy = [&](SharedCall &step, ssize_t bytesInFile) {
    if (bytesInFile < 0)
      return;
    if (!step.performs())
      mapping = mmap(address, bytes, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
      fail(nullptr, "no memory for this rank's copy of a mapped file of {} bytes", bytes);
    step.share(mapping, bytesInFile);
  };
  if (once({Call::Effect, "mmap", descriptor, bytes, offset}, mapAndMeasure, copy) >= 0)
    mprotect(mapping, bytes, protection);
  return mapping;
}

/// The form of fstat in libraries that were built for glibc before 2.33.
int versionedFstat(int /*version*/, int descriptor, struct stat *file) {
  return fstat(descriptor, file);
}

int syncAll() {
  sync();
  return 0;
}

} // namespace

ssize_t writeWithoutWaiting(int descriptor, const void *data, std::size_t bytes) {
  return world().rank == 0 ? write(descriptor, data, bytes) : static_cast<ssize_t>(bytes);
}

Replacements fileCalls() {
  // clang-format off
  return {
      {"open", openFile}, {"openat", openAt}, ONCE(__open_2), ONCE(__openat_2), ONCE(creat),
      ONCE(mkstemp), ONCE(mkstemps), ONCE(mkostemp), ONCE(mkostemps),
      ONCE(close), ONCE(dup), ONCE(dup2), ONCE(dup3),

      ONCE(read), ONCE(pread), ONCE(__read_chk), ONCE(__pread_chk),
      {"readv", readScattered<readv>}, {"preadv", readScattered<preadv, off_t>}, {"mmap", mapFile},
      {"write", writeBytes}, ONCE(pwrite), ONCE(writev), ONCE(pwritev), ONCE(sendfile),
      {"dprintf", print<>}, {"__dprintf_chk", print<int>},
      {"vdprintf", printList}, {"__vdprintf_chk", printListChecked},

      ONCE(lseek), ONCE(ftruncate), ONCE(fallocate), ONCE(posix_fallocate), ONCE(posix_fadvise),
      ONCE(readahead), ONCE(fsync), ONCE(fdatasync), ONCE(syncfs), ONCE(sync_file_range),
      onceAs<syncAll>("sync"), ONCE(flock), ONCE(lockf),
      ONCE(fstat), onceAs<versionedFstat>("__fxstat"), ONCE(fstatfs), ONCE(fstatvfs),
      ONCE(fpathconf), ONCE(fchmod), ONCE(fchown), ONCE(futimens), ONCE(futimes),
      {"fcntl", controlFile}, {"ioctl", controlDevice},
      {"poll", pollFiles}, {"__poll_chk", pollFiles}, ONCE(select),

      ONCE(ttyname), ONCE(tcgetattr), ONCE(tcsetattr), ONCE(tcflush), ONCE(tcdrain),
      ONCE(tcgetpgrp), ONCE(system)};
  // clang-format on
}

} // namespace penumbra::runtime
