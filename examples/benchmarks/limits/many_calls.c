/* A function with its own mapping, array and reflect must leave nothing behind. */
#include "verdict.h"

#include <sys/resource.h>

enum { calls = 100000, warmUp = 10000, allowedKibibytes = 1024 };

static long smooth(int n, long call) {
#pragma xmp nodes p[*]
#pragma xmp template t[n]
#pragma xmp distribute t[block] onto p
  long a[n], wrong = 0;
#pragma xmp align a[i] with t[i]
#pragma xmp shadow a[1]
#pragma xmp loop on t[i]
  for (int i = 0; i < n; i++)
    a[i] = call + i;
#pragma xmp reflect(a)
#pragma xmp loop on t[i]
  for (int i = 1; i < n - 1; i++)
    wrong += a[i - 1] + a[i + 1] != 2 * a[i];
  return wrong;
}

struct usage {
  long kibibytes, communicator, window;
};

/* A Fortran handle is a place in a table, so that of a new object shows how full the table is. */
static struct usage usage(void) {
  MPI_Comm communicator;
  MPI_Win window;
  void *memory;
  struct rusage process;
  MPI_Comm_dup(MPI_COMM_WORLD, &communicator);
  MPI_Win_allocate(8, 1, MPI_INFO_NULL, communicator, &memory, &window);
  getrusage(RUSAGE_SELF, &process);
  const struct usage result = {process.ru_maxrss, MPI_Comm_c2f(communicator), MPI_Win_c2f(window)};
  MPI_Win_free(&window);
  MPI_Comm_free(&communicator);
  return result;
}

int main(void) {
  struct usage warm = usage();
  long wrong = 0;
  for (long call = 0; call < calls; call++) {
    if (call == warmUp)
      warm = usage();
    wrong += smooth(100 + call % 3, call);
  }
  const struct usage end = usage();
  long memory = end.kibibytes - warm.kibibytes, communicators = end.communicator - warm.communicator,
       windows = end.window - warm.window;
#pragma xmp reduction(max : memory, communicators, windows)
  if (xmpc_node_num() == 0)
    printf("grew by %ld KiB, %ld communicators, %ld windows\n", memory, communicators, windows);
  return verdict(wrong) || memory > allowedKibibytes || communicators > 0 || windows > 0;
}
