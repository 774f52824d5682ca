// The frame of a hand-written MPI twin: start-up, and timing as in support/annotated.h.
#pragma once

#include "../support/program.h"
#include "memory.h"

#include <mpi.h>

static inline void start_twin(const char *name, int *argc, char ***argv) {
  int provided, rank;
  MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  start_program(name, rank);
}

static inline void reduce_in_place(void *values, int count, MPI_Datatype type, MPI_Op operation) {
  MPI_Allreduce(MPI_IN_PLACE, values, count, type, operation, MPI_COMM_WORLD);
}

// Collective. Returns the time at which all ranks were ready.
static inline double start_timing(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  exchange_seconds = 0;
  return wall_seconds();
}

// Collective. Prints what the run has cost, and returns its seconds.
static inline double finish_timing(double start) {
  double seconds = wall_seconds() - start;
  double exchange = exchange_seconds;
  double mebibytes = resident_mebibytes() - padding_mebibytes();
  int ranks;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  reduce_in_place(&seconds, 1, MPI_DOUBLE, MPI_MAX);
  reduce_in_place(&mebibytes, 1, MPI_DOUBLE, MPI_MAX);
  reduce_in_place(&exchange, 1, MPI_DOUBLE, MPI_SUM);
  say_costs(seconds, exchange / ranks, mebibytes);
  return seconds;
}
