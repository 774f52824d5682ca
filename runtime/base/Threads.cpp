#include "runtime/base/Threads.h"

#include "runtime/base/Host.h"
#include "runtime/base/Startup.h"

#include <algorithm>

namespace penumbra::runtime {
namespace {

const xmprt_threads *threads = nullptr;

} // namespace

bool isInParallelRegion() { return threads && threads->in_parallel() != 0; }

int availableThreads() {
  return threads && !isInParallelRegion() ? std::min(threads->available(), coresOfThisRank()) : 1;
}

int parallelFor(int parts, void (*body)(void *context, int part), void *context) {
  if (threads && parts > 1)
    return threads->parallel_for(parts, body, context);
  for (int part = 0; part < parts; ++part)
    body(context, part);
  return 1;
}

} // namespace penumbra::runtime

void xmprt_use_threads(const xmprt_threads *offered) { penumbra::runtime::threads = offered; }
