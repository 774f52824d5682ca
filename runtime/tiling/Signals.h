// A queued kernel runs long after the program has passed it, so a backtrace shows another line.
#pragma once

#include "runtime/base/Failure.h"

namespace penumbra::runtime {

/// From now on, a fault such as SIGSEGV prints the line of `*running`, unless that is null. It then
/// goes to the handler that it had before.
void nameKernelOnFault(const Site *const volatile *running);

} // namespace penumbra::runtime
