#include "runtime/base/Startup.h"

void __real_free(void *pointer);
int __real_MPI_Finalize(void);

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

int __wrap_MPI_Finalize(void) {
  return xmprt_defers_finalize() ? MPI_SUCCESS : __real_MPI_Finalize();
}
