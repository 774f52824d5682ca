// The runtime's only use of threads. The library links no OpenMP: the program's start-up code hands
// it a parallel-for that runs on whichever OpenMP library the program has.
#pragma once

namespace penumbra::runtime {

bool isInParallelRegion();

/// How many threads may work for this rank now: no more than OpenMP offers or the rank has cores to
/// itself, and 1 inside a parallel region.
int availableThreads();

/// Calls `body(context, part)` for each part in [0, parts), on up to `parts` threads, and returns
/// how many threads ran. The body must not call MPI or fail.
int parallelFor(int parts, void (*body)(void *context, int part), void *context);

template <typename Body>
int parallelFor(int parts, Body body) {
  return parallelFor(
      parts, [](void *context, int part) { (*static_cast<Body *>(context))(part); }, &body);
}

} // namespace penumbra::runtime
