// stdio. Only the calls that open a stream are replaced: each rank gets a stream by fopencookie, so
// that printf, scanf, fseek and the rest run unchanged on all ranks, and only filling or flushing a
// buffer is a SharedCall.
//
//   all ranks:   the program's FILE --- read, write, seek, close ---.
//   rank 0:      the C library's FILE, which lends its descriptor <-'
//
// Standard output and error need no messages. They stay as they are on rank 0, and lead to
// /dev/null on the others.
#include "runtime/base/World.h"
#include "runtime/outside/Replacements.h"

#include <atomic>
#include <cstdarg>
#include <cstring>
#include <cwchar>
#include <fcntl.h>
#include <map>
#include <stdio_ext.h>
#include <sys/stat.h>
#include <unistd.h>

namespace penumbra::runtime {
namespace {

/// Larger than the C library's, for fewer messages. A writer keeps the usual size, since that
/// decides what is in the file before a flush.
constexpr std::size_t readingBufferBytes = std::size_t{16} << 10U;

/// Threads fill a buffer at different moments on each rank, so the ranks cannot flush together.
bool flushesAlone = false;
bool needsLocks = true;

/// What rank 0 has opened.
struct Opened {
  int descriptor = -1;
  bool isTerminal = false;
  std::size_t blockBytes = BUFSIZ;
  /// Tells the steps of streams apart. A descriptor would not: rank 0 may have used it again while
  /// another rank's threads have both streams open.
  std::uint64_t number = 0;
};

Opened describe(FILE *real) {
  if (!real)
    return {};
  const int error = errno;
  Opened opened{fileno(real), isTerminal(fileno(real)) != 0};
  static std::atomic<std::uint64_t> count{0};
  opened.number = ++count;
  if (struct stat file{}; fstat(opened.descriptor, &file) == 0 && file.st_blksize > 0)
    opened.blockBytes = file.st_blksize;
  errno = error;
  return opened;
}

struct Stream {
  FILE *shown = nullptr;
  FILE *real = nullptr; // on the other ranks null, or /dev/null for wide output
  int (*closeReal)(FILE *) = fclose;
  int descriptor = -1; // rank 0's
  std::uint64_t number = 0;
  std::vector<char> buffer;
  int errorOfLastWrite = 0;
  bool isStandardInput = false;

  int ownDescriptor() const { return real ? fileno(real) : -1; }
};

class OpenStreams {
public:
  void add(Stream *stream) {
    const std::lock_guard lock(mutex);
    streams[stream->shown] = stream;
  }
  void remove(const Stream *stream) {
    const std::lock_guard lock(mutex);
    streams.erase(stream->shown);
  }
  /// Null for standard output and error, and for a stream in memory.
  Stream *find(FILE *shown) {
    const std::lock_guard lock(mutex);
    const auto found = streams.find(shown);
    return found == streams.end() ? nullptr : found->second;
  }
  void discardBuffers() {
    const std::lock_guard lock(mutex);
    for (const auto &entry : streams)
      __fpurge(entry.first);
  }

private:
  std::mutex mutex;
  std::map<FILE *, Stream *> streams;
};

OpenStreams &openStreams = *new OpenStreams; // the C library flushes after all destructors
FILE *const standardInput = stdin, *const standardOutput = stdout, *const standardError = stderr;

bool isStandardOutput(FILE *stream) { return stream == standardOutput || stream == standardError; }

// ---- What the C library calls to fill and flush a buffer ----

ssize_t readStream(void *cookie, char *data, std::size_t bytes) {
  const Stream &stream = *static_cast<Stream *>(cookie);
  return once(
      {Call::Effect, "read", stream.number, bytes},
      [&] { return read(stream.ownDescriptor(), data, bytes); },
      [&](SharedCall &step, ssize_t got) { step.share(data, std::max<ssize_t>(got, 0)); });
}

ssize_t writeStream(void *cookie, const char *data, std::size_t bytes) {
  Stream &stream = *static_cast<Stream *>(cookie);
  // glibc does not advance its cached position over a write here, yet uses it in the next seek.
  stream.shown->_offset = -1;
  const auto writeAll = [&] {
    std::size_t done = 0;
    for (ssize_t more = 0; done < bytes && more >= 0; done += std::max<ssize_t>(more, 0))
      more = writeWithoutWaiting(stream.descriptor, data + done, bytes - done);
    return static_cast<ssize_t>(done);
  };
  if (!flushesAlone)
    return once({Call::Effect, "write", stream.number, bytes}, writeAll);
  const ssize_t done = writeAll();
  stream.errorOfLastWrite = static_cast<std::size_t>(done) < bytes ? errno : 0;
  return done;
}

int seekStream(void *cookie, off64_t *position, int whence) {
  const Stream &stream = *static_cast<Stream *>(cookie);
  *position = once({Call::Effect, "fseek", stream.number, *position, whence},
                   [&] { return lseek(stream.ownDescriptor(), *position, whence); });
  return *position < 0 ? -1 : 0;
}

void replaceStandardInput(const Opened &opened);

/// fclose returns what this does, which after popen is the command's status.
int closeStream(void *cookie) {
  const std::unique_ptr<Stream> stream(static_cast<Stream *>(cookie));
  openStreams.remove(stream.get());
  const int status = once({Call::Effect, "fclose", stream->number}, [&] {
    const int closed = stream->real ? stream->closeReal(std::exchange(stream->real, nullptr)) : EOF;
    if (closed != 0 || stream->errorOfLastWrite == 0)
      return closed;
    errno = stream->errorOfLastWrite;
    return EOF;
  });
  if (stream->real)
    std::fclose(stream->real);
  // The C library's own stdin outlives fclose, and programs do reopen it.
  if (stream->isStandardInput && stream->shown == stdin)
    replaceStandardInput({});
  return status;
}

// ---- Opening ----

/// fopencookie knows none of the letters that may stand before the `+`.
std::string accessOf(std::string_view mode) {
  return std::string(mode.substr(0, 1)) + (mode.find('+') != std::string_view::npos ? "+" : "");
}

void setBuffer(FILE *shown, std::vector<char> &buffer, const Opened &opened) {
  std::setvbuf(shown, buffer.data(), opened.isTerminal ? _IOLBF : _IOFBF, buffer.size());
  if (!needsLocks)
    __fsetlocking(shown, FSETLOCKING_BYCALLER);
}

std::vector<char> bufferFor(const char *mode, const Opened &opened) {
  return std::vector<char>(accessOf(mode) == "r" ? std::max(readingBufferBytes, opened.blockBytes)
                                                 : opened.blockBytes);
}

void refuseEncoding(const char *mode, const void *caller) {
  if (std::strstr(mode, ",ccs="))
    refuse(caller, fmt::format("the mode \"{}\"", mode), "',ccs=' is not implemented");
}

FILE *show(std::unique_ptr<Stream> stream, const char *mode, const Opened &opened) {
  stream->descriptor = opened.descriptor;
  stream->number = opened.number;
  stream->buffer = bufferFor(mode, opened);
  stream->shown = fopencookie(stream.get(), accessOf(mode).c_str(),
                              {readStream, writeStream, seekStream, closeStream});
  if (!stream->shown)
    fail(nullptr, "no memory for a stream");
  setBuffer(stream->shown, stream->buffer, opened);
  openStreams.add(stream.get());
  return stream.release()->shown;
}

template <typename Open>
FILE *openStream(const Call &call, const char *mode, Open open, int (*close)(FILE *) = fclose) {
  if (!sharesCalls())
    return open();
  auto stream = std::make_unique<Stream>();
  stream->closeReal = close;
  const Opened opened = once(call, [&] { return describe(stream->real = open()); });
  return opened.descriptor < 0 ? nullptr : show(std::move(stream), mode, opened);
}

void replaceStandardInput(const Opened &opened) {
  auto stream = std::make_unique<Stream>();
  stream->real = world().rank == 0 ? standardInput : nullptr;
  stream->isStandardInput = true;
  stdin = show(std::move(stream), "r", opened);
}

FILE *openPath(const char *path, const char *mode) {
  refuseEncoding(mode, __builtin_return_address(0));
  return openStream({Call::Effect, "fopen", path, mode}, mode, [&] { return fopen(path, mode); });
}

FILE *openDescriptor(int descriptor, const char *mode) {
  return openStream({Call::Effect, "fdopen", descriptor, mode}, mode,
                    [&] { return fdopen(descriptor, mode); });
}

FILE *openTemporary() { return openStream({Call::Effect, "tmpfile"}, "w+", tmpfile); }

FILE *openCommand(const char *command, const char *mode) {
  return openStream(
      {Call::Effect, "popen", command, mode}, std::strchr(mode, 'w') ? "w" : "r",
      [&] { return popen(command, mode); }, pclose);
}

/// The C library has no call that changes a stream's direction, so this copies a model's flags.
void changeMode(Stream &stream, const char *mode, const Opened &opened) {
  std::vector<char> buffer = bufferFor(mode, opened);
  __fpurge(stream.shown);
  setBuffer(stream.shown, buffer, opened);
  stream.buffer = std::move(buffer);
  FILE *model = fopencookie(nullptr, accessOf(mode).c_str(), {});
  setBuffer(model, stream.buffer, opened);
  stream.shown->_flags = model->_flags;
  std::fclose(model);
}

FILE *reopen(const char *path, const char *mode, FILE *shown) {
  Stream *stream = openStreams.find(shown);
  if (!sharesCalls() && !stream)
    return freopen(path, mode, shown);
  const void *caller = __builtin_return_address(0);
  refuseEncoding(mode, caller);
  const Call call(Call::Effect, "freopen", path, mode);
  if (!stream) {
    if (!isStandardOutput(shown) || accessOf(mode) == "r" || accessOf(mode) == "r+")
      refuse(caller, "'freopen' of standard output or error for reading, or of a stream in memory",
             "that is not implemented");
    return once(call, [&] { return freopen(path, mode, shown) != nullptr; }) ? shown : nullptr;
  }
  std::fflush(shown);
  const Opened opened = once(call, [&] { return describe(freopen(path, mode, stream->real)); });
  stream->descriptor = opened.descriptor;
  stream->number = opened.number;
  if (opened.descriptor < 0)
    return nullptr;
  changeMode(*stream, mode, opened);
  return shown;
}

int descriptorOf(FILE *shown) {
  if (const Stream *stream = openStreams.find(shown))
    return stream->descriptor;
  return shown == standardError ? STDERR_FILENO : fileno(shown);
}

/// For the calls whose answer /dev/null would get wrong.
template <auto real, typename... Arguments>
auto positionCall(FILE *shown, Arguments... arguments) {
  if (!isStandardOutput(shown))
    return real(shown, arguments...);
  return once({Call::Effect, "fseek", arguments...}, [&] { return real(shown, arguments...); });
}

// ---- Wide output, which a stream from fopencookie cannot take. It goes to the real one. ----

template <typename Print>
auto printWide(FILE *shown, Print print) {
  Stream *stream = openStreams.find(shown);
  if (!stream)
    return print(shown);
  flockfile(shown);
  if (!stream->real)
    stream->real = std::fopen("/dev/null", "we");
  const auto result = print(stream->real);
  std::fflush(stream->real);
  funlockfile(shown);
  return result;
}

template <typename... Level>
int printWideList(FILE *shown, Level... /*level*/, const wchar_t *format, va_list arguments) {
  return printWide(shown, [&](FILE *real) { return std::vfwprintf(real, format, arguments); });
}

template <typename... Level>
int printWideFormatted(FILE *shown, Level... /*level*/, const wchar_t *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = printWideList<>(shown, format, arguments);
  va_end(arguments);
  return length;
}

wint_t putWide(wchar_t character, FILE *shown) {
  return printWide(shown, [&](FILE *real) { return std::fputwc(character, real); });
}

int putWideText(const wchar_t *text, FILE *shown) {
  return printWide(shown, [&](FILE *real) { return std::fputws(text, real); });
}

int orient(FILE *shown, int mode) {
  return printWide(shown, [&](FILE *real) { return std::fwide(real, mode); });
}

/// Descriptor 2 stays, for the messages of MPI and of the runtime.
void silenceOutput() {
  const int nothing = open("/dev/null", O_WRONLY | O_CLOEXEC);
  if (nothing < 0 || dup2(nothing, STDOUT_FILENO) < 0)
    fail(nullptr, "cannot open /dev/null: {}", std::strerror(errno));
  stderr->_fileno = nothing;
}

} // namespace

void startStreams(bool usesOpenMp, bool hasThreads) {
  flushesAlone = usesOpenMp;
  needsLocks = hasThreads;
  if (world().rank != 0)
    silenceOutput();
  if (sharesCalls())
    replaceStandardInput(once({Call::Effect, "stdin"}, [] { return describe(standardInput); }));
  // MPI's threads would make each putchar take a lock, which the serial program does not.
  if (!needsLocks)
    for (FILE *stream : {stdin, stdout})
      __fsetlocking(stream, FSETLOCKING_BYCALLER);
}

void discardBufferedOutput() {
  __fpurge(standardOutput);
  __fpurge(standardError);
  openStreams.discardBuffers();
}

Replacements streamCalls() {
  // clang-format off
  return {
      {"fopen", openPath}, {"fdopen", openDescriptor}, {"tmpfile", openTemporary},
      {"freopen", reopen}, {"popen", openCommand}, {"pclose", fclose},
      {"fileno", descriptorOf}, {"fileno_unlocked", descriptorOf},
      {"ftell", positionCall<ftell>}, {"ftello", positionCall<ftello>},
      {"fseek", positionCall<fseek, long, int>}, {"fseeko", positionCall<fseeko, off_t, int>},

      {"fwide", orient}, {"fputws", putWideText}, {"fputws_unlocked", putWideText},
      {"fputwc", putWide}, {"fputwc_unlocked", putWide},
      {"putwc", putWide}, {"putwc_unlocked", putWide},
      {"fwprintf", printWideFormatted<>}, {"__fwprintf_chk", printWideFormatted<int>},
      {"vfwprintf", printWideList<>}, {"__vfwprintf_chk", printWideList<int>}};
  // clang-format on
}

} // namespace penumbra::runtime
