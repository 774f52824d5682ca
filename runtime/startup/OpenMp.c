/* All of the runtime's OpenMP. It makes the calls that gcc makes of `omp parallel`, which libgomp
 * and LLVM's libomp both serve, so the program's own link decides on the one OpenMP library.
 *
 * The references are weak, so a program that does not use OpenMP loads neither. Merely loading
 * libgomp binds the process to one core if OMP_PROC_BIND or OMP_PLACES is set. */
#include "runtime/base/Startup.h"

#define WEAK __attribute__((weak))
WEAK void GOMP_parallel(void (*region)(void *), void *data, unsigned threads, unsigned flags);
WEAK int omp_get_max_threads(void);
WEAK int omp_get_num_threads(void);
WEAK int omp_get_thread_num(void);
WEAK int omp_in_parallel(void);

struct loop {
  int parts;
  void (*body)(void *context, int part);
  void *context;
  int threads_used;
};

static void run_share(void *data) {
  struct loop *loop = data;
  const int thread = omp_get_thread_num();
  const int threads = omp_get_num_threads();
  if (thread == 0)
    loop->threads_used = threads;
  for (int part = thread; part < loop->parts; part += threads)
    loop->body(loop->context, part);
}

static int parallel_for(int parts, void (*body)(void *context, int part), void *context) {
  struct loop loop = {parts, body, context, 1};
  GOMP_parallel(run_share, &loop, (unsigned)parts, 0);
  return loop.threads_used;
}

/* The link line names this function, which fetches the file from the archive. */
XMPRT_HIDDEN __attribute__((constructor)) void xmprt_offer_threads(void) {
  static const xmprt_threads threads = {omp_in_parallel, omp_get_max_threads, parallel_for};
  if (GOMP_parallel)
    xmprt_use_threads(&threads);
}
