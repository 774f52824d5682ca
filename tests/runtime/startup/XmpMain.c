/* An XMP main that ends in the way that its argument names. For three ranks. */
#include "tests/runtime/startup/Translated.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xmp.h>
#include <xmprt.h>

static xmprt_site site = {"main \"1\".c", 7, NULL};

static void report(int ok) {
  if (xmpc_node_num() == 0)
    puts(ok ? "PASS" : "FAIL");
}

static void barrier(void) { xmprt_barrier(&site, NULL); }

static void reduce(xmprt_index async) {
  int sum = 1;
  const xmprt_reduced item = {.kind = XMPRT_SUM,
                              .value = {"sum", NULL, &sum, XMPRT_INT32, sizeof sum, 0, NULL, NULL}};
  xmprt_reduction(&site, 1, &item, NULL, async);
}

static void report_at_exit(void) { report(sum_of_array() == 66); }

/* A forked child, a pending operation, an open task and an exit handler that uses XMP. */
static int untidy_end(void) {
  const pid_t child = fork();
  if (child == 0)
    exit(0);
  waitpid(child, NULL, 0);
  const xmprt_span span = xmprt_begin_span(&site, "reduction");
  reduce(5);
  xmprt_end_span(&span);
  xmprt_enter_task(&site, NULL);
  return atexit(report_at_exit);
}

static int own_mpi_calls(void) {
  int provided = 0;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
  const int sum = sum_of_array();
  MPI_Finalize();
  report(sum == 66 && provided >= MPI_THREAD_FUNNELED);
  return 0;
}

static int all_fail_and_the_first_is_slow(void) {
  if (xmpc_node_num() == 0) {
    usleep(1500000);
    printf("no newline");
  }
  return 3;
}

static int one_exits_while_the_others_wait(void) {
  if (xmpc_node_num() == 2)
    xmp_exit(4);
  barrier();
  return 0;
}

static int one_exits_while_the_others_are_in_mpi(void) {
  if (xmpc_node_num() == 1)
    exit(5);
  return MPI_Barrier(MPI_COMM_WORLD);
}

static int one_exits_quietly_while_the_others_are_in_mpi(void) {
  int value = 0;
  if (xmpc_node_num() == 0)
    exit(0);
  return MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
}

/* Rank 2 waits in the runtime, for a rank that has not left. */
static int one_returns_while_the_others_wait_in_a_chain(void) {
  if (xmpc_node_num() == 0)
    return MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (xmpc_node_num() == 2) {
    reduce(5);
    xmprt_wait_async(&site, 1, (xmprt_index[]){5}, NULL);
  }
  return 0;
}

/* Rank 1 waits for longer than a deadlock may last. Rank 2 is seen waiting too, and then works. */
static int one_finishes_early(void) {
  const int rank = xmpc_node_num();
  if (rank == 0)
    exit(0);
  if (rank == 1)
    sleep(2);
  MPI_Sendrecv(NULL, 0, MPI_INT, 3 - rank, 0, NULL, 0, MPI_INT, 3 - rank, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  if (rank == 2) {
    sleep(10);
    return MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
  }
  MPI_Recv(NULL, 0, MPI_INT, 2, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return puts("PASS") < 0;
}

static int print_osc(void) {
  static char selection[4096];
  int level = 0, index = 0, capacity = 0;
  MPI_T_cvar_handle handle;
  if (MPI_T_init_thread(MPI_THREAD_SINGLE, &level) || MPI_T_cvar_get_index("osc", &index) ||
      MPI_T_cvar_handle_alloc(index, NULL, &handle, &capacity) ||
      MPI_T_cvar_read(handle, selection))
    return 2;
  if (xmpc_node_num() == 0)
    printf("osc is '%s'\n", selection);
  return MPI_T_cvar_handle_free(&handle) || MPI_T_finalize();
}

__attribute__((constructor)) static void need_halos_if_asked(void) {
  if (getenv("NEEDS_HALOS"))
    xmprt_register_v1(NULL, XMPRT_NEEDS_HALOS);
}

static int one_skips_a_barrier(void) {
  if (xmpc_node_num() != 1)
    barrier();
  return 0;
}

static int one_is_too_late(void) {
  if (xmpc_node_num() == 0)
    sleep(60);
  barrier();
  return 0;
}

static int different_collectives(void) {
  if (xmpc_node_num() == 1)
    reduce(XMPRT_NONE);
  barrier();
  return 0;
}

static int all_but_the_first_err(void) {
  if (xmpc_node_num() > 0)
    xmprt_fail(&site, "%s", "100% wrong");
  barrier();
  return 0;
}

int main(int argc, char **argv) {
#define SCENARIO(name) {#name, name}
  static const struct {
    const char *name;
    int (*run)(void);
  } scenarios[] = {SCENARIO(untidy_end),
                   SCENARIO(own_mpi_calls),
                   SCENARIO(all_fail_and_the_first_is_slow),
                   SCENARIO(one_exits_while_the_others_wait),
                   SCENARIO(one_exits_while_the_others_are_in_mpi),
                   SCENARIO(one_exits_quietly_while_the_others_are_in_mpi),
                   SCENARIO(one_returns_while_the_others_wait_in_a_chain),
                   SCENARIO(one_finishes_early),
                   SCENARIO(print_osc),
                   SCENARIO(one_skips_a_barrier),
                   SCENARIO(one_is_too_late),
                   SCENARIO(different_collectives),
                   SCENARIO(all_but_the_first_err)};
  for (size_t i = 0; argc == 2 && i < sizeof scenarios / sizeof *scenarios; ++i)
    if (strcmp(argv[1], scenarios[i].name) == 0)
      return scenarios[i].run();
  return 99;
}
