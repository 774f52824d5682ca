/* Between libxmprt and the small archive that is linked into every program.
 *
 * The linker's --wrap sends a program's main, free and some calls of MPI to the archive,
 * so the translator leaves them alone and files built by plain mpicc take part too. */
#ifndef PENUMBRA_RUNTIME_STARTUP_H
#define PENUMBRA_RUNTIME_STARTUP_H

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For what must stay within one program or shared library. */
#define XMPRT_HIDDEN __attribute__((visibility("hidden")))

/* Starts MPI and XMP, and has both end when the process does. Collective. */
void xmprt_enter_main(int *argc, char ***argv);
void xmprt_leave_main(void);

/* For a program linked with -fxmp-parallelize: before its constructors, and after its destructors.
 * Collective. Only rank 0 returns from the second. */
void xmprt_begin_serial_program(int argc, char **argv);
void xmprt_end_serial_program(void);

/* xmp_init. */
void xmprt_init(MPI_Comm communicator);

/* MPI_Init_thread, for an MPI that may be running already. Returns the level provided. */
int xmprt_init_mpi(int *argc, char ***argv, int required);

/* For MPI_Finalize. Where OpenSHMEM runs, which needs MPI and holds the program's arrays, this ends
 * XMP and returns 1: the rest ends with the process. */
int xmprt_defers_finalize(void);

/* For MPI_Barrier, by which programs written for Omni order their puts. */
void xmprt_complete_puts(void);

/* Around each of the program's blocking calls of MPI; see Deadlock.h. */
MPI_Request xmprt_begin_mpi_wait(void);
void xmprt_end_mpi_wait(MPI_Request wait);
/* For a call that connects this rank to processes outside MPI_COMM_WORLD. */
void xmprt_may_wait_outside_job(void);

/* Releases `pointer` and returns 1 if it is array storage. Otherwise takes no lock. */
int xmprt_free_if_storage(void *pointer);

typedef struct {
  int (*in_parallel)(void);
  int (*available)(void);
  /* Returns how many threads ran. */
  int (*parallel_for)(int parts, void (*body)(void *context, int part), void *context);
} xmprt_threads;

void xmprt_use_threads(const xmprt_threads *offered);

#ifdef __cplusplus
}
#endif

#endif
