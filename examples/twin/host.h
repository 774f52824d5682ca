// The ranks that share this rank's memory, and the counters in shared windows by which they wait
// for each other.
#pragma once

#include <mpi.h>
#include <stdatomic.h>
#include <stdbool.h>

// The first call of any of these four is collective over MPI_COMM_WORLD.
MPI_Comm host_ranks(void);
int host_size(void);
bool all_on_one_host(void);
// From a rank of MPI_COMM_WORLD. Negative for one on another host, and for MPI_PROC_NULL.
int rank_on_host(int rank);

// Has MPI_Finalize free the window.
void free_at_finalize(MPI_Win window);

// A counter has one writer. Releasing and acquiring it orders the data around it, at less cost than
// MPI_Win_sync, which is a full fence.
static inline void announce_count(atomic_long *counter, long count) {
  atomic_store_explicit(counter, count, memory_order_release);
}

// Lets MPI progress, and another rank on this core run.
void yield_to_others(void);

static inline void await_count(const atomic_long *counter, long count) {
  enum { SPINS_BEFORE_YIELDING = 1 << 16 };
  for (long spins = 0; atomic_load_explicit(counter, memory_order_acquire) < count; spins++)
    if (spins >= SPINS_BEFORE_YIELDING)
      yield_to_others();
}
