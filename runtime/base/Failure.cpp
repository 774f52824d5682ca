#include "runtime/base/Failure.h"

#include "runtime/base/Control.h"
#include "runtime/base/Mpi.h"
#include "runtime/base/Progress.h"
#include "runtime/base/Runtime.h"
#include "runtime/base/World.h"
#include "xmprt.h"

#include <array>
#include <cmath>
#include <cstdarg>
#include <cstdio>
#include <mutex>
#include <set>
#include <thread>
#include <unistd.h>

namespace penumbra::runtime {

const Site *detail::currentSite = nullptr;

namespace {

const Site *callerSite = nullptr;
FailureHandler failureHandler = nullptr;
thread_local bool isEnding = false;

bool mpiIsUsable() {
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  return initialized && !finalized;
}

int ownRank() {
  int rank = 0;
  if (detail::world)
    rank = detail::world->rank;
  else if (mpiIsUsable())
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

std::string formatLine(const Site *site, const char *severity, std::string_view message) {
  return fmt::format("{}: {} on rank {}: {}", site ? describe(site) : "xmp", severity, ownRank(),
                     message);
}

/// Lower ranks, and the first node of a task, get to speak first.
double secondsToDefer() {
  const int position = detail::world ? executingPosition() : ownRank();
  const double turn = 0.2 * (std::log2(1 + ownRank()) + 2 * std::log2(1 + position));
  // Without announcements, only being killed keeps a rank quiet, and launchers are slow at that.
  return isRunning() || ownRank() == 0 ? turn : turn + 3;
}

/// Keeps MPI progressing. Returns early, and true, if `stop` holds.
template <typename Stop>
bool idle(double seconds, Stop stop) {
  const double end = now() + seconds;
  while (!stop()) {
    if (now() >= end)
      return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

void idle(double seconds) {
  idle(seconds, [] {
    failureAnnounced();
    return false;
  });
}

/// Not through `stderr`, which under -fxmp-parallelize only rank 0 has.
void print(const std::string &line) { dprintf(STDERR_FILENO, "%s\n", line.c_str()); }

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
void onMpiError(MPI_Comm * /*communicator*/, int *code, ...) {
  fail(nullptr, "MPI failed: {}", mpiErrorText(*code));
}

} // namespace

std::string describe(const Site *site) {
  return site ? fmt::format("{}:{}", site->file, site->line) : std::string();
}

bool isEndingJob() { return isEnding; }

void endJob(int status, const std::string &text) {
  static std::mutex firstThread;
  const bool wasEnding = std::exchange(isEnding, true);
  std::fflush(nullptr);
  if (wasEnding || !mpiIsUsable()) {
    print(text);
    std::_Exit(status);
  }
  firstThread.lock();
  if (idle(secondsToDefer(), failureAnnounced)) {
    idle(10); // the announcer is ending the job, with its own status
  } else {
    announceFailure();
    print(text);
    idle(0.05); // some launchers drop output that they have not forwarded by the abort
  }
  MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

void failWith(const Site *site, std::string_view message) {
  if (!site)
    site = currentSite();
  if (failureHandler)
    failureHandler(site, message);
  endJob(1, formatLine(site, "error", message));
}

void failFormatted(const Site *site, fmt::string_view format, fmt::format_args arguments) {
  failWith(site, fmt::vformat(format, arguments));
}

void warn(const Site *site, std::string_view message) {
  static auto &warned = *new std::set<const Site *>;
  if (!site || warned.insert(site).second)
    print(formatLine(site, "warning", message));
}

const Site *takeCallerSite() { return std::exchange(callerSite, nullptr); }

FailureHandler setFailureHandler(FailureHandler handler) {
  return std::exchange(failureHandler, handler);
}

std::string mpiErrorText(int code) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  return text.data();
}

void reportErrorsOf(MPI_Comm communicator) {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_create_errhandler(onMpiError, &handler);
  MPI_Comm_set_errhandler(communicator, handler);
  MPI_Errhandler_free(&handler);
}

} // namespace penumbra::runtime

void xmprt_fail(const xmprt_site *site, const char *format, ...) {
  std::array<char, 1024> message{};
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(message.data(), message.size(), format, arguments);
  va_end(arguments);
  penumbra::runtime::failWith(site, message.data());
}

void xmprt_calling_from(const xmprt_site *site) { penumbra::runtime::callerSite = site; }
