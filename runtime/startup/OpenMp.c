/* All of the runtime's OpenMP. Built by gcc, its calls are served by libgomp and by LLVM's libomp
 * alike, so the program's own link decides on the one OpenMP library of the process. */
#include "runtime/base/Startup.h"

#include <omp.h>

static int available(void) { return omp_in_parallel() ? 1 : omp_get_max_threads(); }

static int parallel_for(int parts, void (*body)(void *context, int part), void *context) {
  int used = 1;
#pragma omp parallel num_threads(parts)
  {
    const int thread = omp_get_thread_num();
    const int threads = omp_get_num_threads();
    if (thread == 0)
      used = threads;
    for (int part = thread; part < parts; part += threads)
      body(context, part);
  }
  return used;
}

/* The link line names this function, which fetches the file from the archive. */
XMPRT_HIDDEN __attribute__((constructor)) void xmprt_offer_threads(void) {
  static const xmprt_threads threads = {available, parallel_for};
  xmprt_use_threads(&threads);
}
