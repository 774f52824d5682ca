// The address of an element that this node does not store.
//
// Taking it is no fault: `probe = &u[50]` may run on all nodes, if only the owner goes through it.
// So the others get an address in memory that cannot be touched, and the handler of SIGSEGV names
// the line that took it.
#include "runtime/arrays/Descriptors.h"
#include "xmprt/safety.h"

#include <sys/mman.h>

#include <csignal>
#include <map>
#include <mutex>

using namespace penumbra::runtime;

namespace {

constexpr std::size_t trapBytes = std::size_t{1} << 16; // the address is in their middle

struct Trap {
  std::byte *start;
  xmprt_array array; // a copy, since the descriptor may be gone by the time of the fault
  int dimension;
  xmprt_index index;
};

struct Traps {
  std::mutex mutex;
  std::map<const Site *, Trap> bySite;
  struct sigaction previous{};
};

/// Never destroyed, since the program keeps the addresses.
Traps &traps() {
  static auto &all = *new Traps;
  return all;
}

// On return the instruction faults again, under the previous handler.
void onFault(int number, siginfo_t *cause, void * /*context*/) {
  const auto *address = static_cast<const std::byte *>(cause->si_addr);
  for (const auto &[site, trap] : traps().bySite)
    if (cause->si_code > 0 && trap.start <= address && address < trap.start + trapBytes)
      xmprt_fail_not_stored(site, &trap.array, trap.dimension, trap.index);
  sigaction(number, &traps().previous, nullptr);
  if (cause->si_code <= 0) // another process sent it
    raise(number);
}

} // namespace

void *xmprt_trap(const xmprt_site *site, const xmprt_array *array, int dimension,
                 xmprt_index index) {
  const std::lock_guard lock(traps().mutex);
  if (traps().bySite.empty()) {
    struct sigaction action{};
    action.sa_sigaction = onFault;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &action, &traps().previous);
  }
  Trap &trap = traps().bySite[site];
  void *start = trap.start
                    ? trap.start
                    : mmap(nullptr, trapBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED)
    fail(site, "cannot map {} bytes", trapBytes);
  trap = {static_cast<std::byte *>(start), *array, dimension, index};
  trap.array.object.kind = 0;
  return trap.start + trapBytes / 2;
}
