// Stops the run at a call that cannot be made once for all ranks. Merely importing such a function
// is no fault: most libraries have paths that the program never takes.
#include "runtime/base/Failure.h"
#include "runtime/outside/Refused.h"
#include "runtime/outside/Replacements.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace penumbra::runtime {
namespace {

[[noreturn]] void refuseIn(std::string_view library, std::string_view what,
                           std::string_view reason) {
  fail(nullptr, "{} calls {}, which cannot be used under -fxmp-parallelize: {}",
       library.empty() ? "the program" : library, what, reason);
}

/// A function knows nothing of the name by which it was called, so each import gets its own. The
/// last one serves all that are left over.
constexpr std::size_t stubCount = 256;
std::array<Import, stubCount> refusedImports;
std::size_t stubsUsed = 0;

[[noreturn, gnu::noinline]] void refuseImport(std::size_t stub) {
  if (stub == stubCount - 1)
    refuseIn("a library", "a function of the C library", "see the list of those that are refused");
  const Import &import = refusedImports[stub];
  refuseIn(import.library, fmt::format("'{}'", import.function),
           refused::reasonAgainst(import.function));
}

template <std::size_t stub>
void refusingStub() {
  refuseImport(stub);
}

template <std::size_t... stubs>
constexpr std::array<void (*)(), stubCount> makeStubs(std::index_sequence<stubs...> /*numbers*/) {
  return {refusingStub<stubs>...};
}

void requireNoHandler(const void *caller, const char *function, sighandler_t handler) {
  if (handler != SIG_IGN && handler != SIG_DFL)
    refuse(caller, fmt::format("'{}' with a handler", function), refused::signals);
}

sighandler_t setSignal(int number, sighandler_t handler) {
  requireNoHandler(__builtin_return_address(0), "signal", handler);
  // A handler of MPI's or of ours is none of the program's business.
  const sighandler_t old = signal(number, handler);
  return old == SIG_IGN || old == SIG_ERR ? old : SIG_DFL;
}

int setSignalAction(int number, const struct sigaction *action, struct sigaction *old) {
  if (action)
    requireNoHandler(__builtin_return_address(0), "sigaction", action->sa_handler);
  const int result = sigaction(number, action, old);
  if (result == 0 && old && old->sa_handler != SIG_IGN)
    *old = {};
  return result;
}

/// A private segment is only memory, and OpenBLAS takes its huge pages that way.
int getSegment(key_t key, std::size_t bytes, int flags) {
  if (key != IPC_PRIVATE)
    refuse(__builtin_return_address(0), "'shmget' with a key", "every rank would share it");
  return shmget(key, bytes, flags);
}

long systemCall(long number, long a, long b, long c, long d, long e, long f) {
  constexpr std::array<long, 8> stayInProcess = {
      SYS_futex, SYS_gettid,     SYS_getcpu,        SYS_sched_yield,
      SYS_mbind, SYS_membarrier, SYS_get_mempolicy, SYS_set_mempolicy};
  if (std::find(stayInProcess.begin(), stayInProcess.end(), number) == stayInProcess.end())
    refuse(__builtin_return_address(0), fmt::format("'syscall' with number {}", number),
           "its effects cannot be seen");
  return syscall(number, a, b, c, d, e, f);
}

} // namespace

void refuse(const void *caller, std::string_view what, std::string_view reason) {
  Dl_info file{};
  refuseIn(dladdr(caller, &file) && file.dli_fname ? file.dli_fname : "", what, reason);
}

void *refusalOf(const Import &import) {
  if (refused::reasonAgainst(import.function).empty())
    return nullptr;
  static constexpr auto stubs = makeStubs(std::make_index_sequence<stubCount>());
  const std::size_t stub = std::min(stubsUsed++, stubCount - 1);
  refusedImports[stub] = import;
  return reinterpret_cast<void *>(stubs[stub]);
}

Replacements guardedCalls() {
  return {{"signal", setSignal},     {"__sysv_signal", setSignal},   {"sysv_signal", setSignal},
          {"bsd_signal", setSignal}, {"sigaction", setSignalAction}, {"syscall", systemCall},
          {"shmget", getSegment}};
}

} // namespace penumbra::runtime
