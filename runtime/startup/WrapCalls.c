#include "runtime/startup/Startup.h"

void __real_free(void *pointer);

void __wrap_free(void *pointer) {
  if (!xmprt_free_if_storage(pointer))
    __real_free(pointer);
}

int __wrap_MPI_Init(int *argc, char ***argv) {
  xmprt_init_mpi(argc, argv, MPI_THREAD_SINGLE);
  return MPI_SUCCESS;
}

int __wrap_MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
  *provided = xmprt_init_mpi(argc, argv, required);
  return MPI_SUCCESS;
}
