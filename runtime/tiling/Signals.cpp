#include "runtime/tiling/Signals.h"

#include "runtime/base/World.h"

#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>

namespace penumbra::runtime {
namespace {

struct Fault {
  int number;
  const char *name;
  struct sigaction previous;
};

std::array<Fault, 4> faults{{{SIGSEGV, "SIGSEGV", {}},
                             {SIGBUS, "SIGBUS", {}},
                             {SIGFPE, "SIGFPE", {}},
                             {SIGILL, "SIGILL", {}}}};
const Site *const volatile *runningKernel = nullptr;

// On return the instruction faults again, under the previous handler.
void onFault(int number, siginfo_t *cause, void * /*context*/) {
  for (const Fault &fault : faults) {
    if (fault.number != number)
      continue;
    if (const Site *site = *runningKernel) {
      std::array<char, 1024> text{};
      std::snprintf(text.data(), text.size(), "%s:%d: error on rank %d: %s in this loop\n",
                    site->file, site->line, world().rank, fault.name);
      [[maybe_unused]] const auto written =
          write(STDERR_FILENO, text.data(), std::strlen(text.data()));
    }
    sigaction(number, &fault.previous, nullptr);
    if (cause->si_code <= 0) // another process sent it
      raise(number);
  }
}

} // namespace

void nameKernelOnFault(const Site *const volatile *running) {
  if (std::exchange(runningKernel, running))
    return;
  struct sigaction action{};
  action.sa_sigaction = onFault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (Fault &fault : faults)
    sigaction(fault.number, &action, &fault.previous);
}

} // namespace penumbra::runtime
