/* An MPI main that runs XMP on two halves of its ranks, then on all, and leaves the last end to
 * MPI_Finalize. With LIBRARY defined it knows nothing of XMP, and loads that as Python would. */
#include "tests/runtime/startup/Translated.h"

#include <dlfcn.h>
#include <stdio.h>
#include <xmp.h>

#ifdef LIBRARY
#define CALL(function) ((__typeof__(function) *)dlsym(dlopen(LIBRARY, RTLD_NOW), #function))
#define START(communicator) CALL(xmp_init_py)(MPI_Comm_c2f(communicator))
#else
#define CALL(function) function
#define START(communicator) xmp_init(communicator)
#endif

static int runs_on(MPI_Comm communicator) {
  int relation = MPI_UNEQUAL;
  START(communicator);
  MPI_Comm_compare(communicator, CALL(xmp_get_mpi_comm)(), &relation);
  return CALL(sum_of_array)() == 66 && relation == MPI_CONGRUENT;
}

int main(int argc, char **argv) {
  int rank = 0;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
  int ok = runs_on(half);
  CALL(xmp_finalize)();
  MPI_Comm_free(&half);
  ok = runs_on(MPI_COMM_WORLD) && ok;
  MPI_Allreduce(MPI_IN_PLACE, &ok, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
  MPI_Finalize();
  if (rank == 0)
    puts(ok ? "PASS" : "FAIL");
  return 0;
}
