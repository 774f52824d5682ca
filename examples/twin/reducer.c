// Each rank writes its value and the number of the reduction into one cache line, and reads
// everybody's. Two lines take turns: one is free again when all have announced the next reduction.
#include "reducer.h"

#include "host.h"
#include "memory.h"

#include <stdalign.h>

struct slot {
  alignas(64) atomic_long number;
  double value;
};

struct reducer {
  long number;
  int ranks; // 0 without a window
  struct slot *mine, *slots[];
};

struct reducer *create_reducer(bool through_window) {
  const int ranks = through_window && all_on_one_host() ? host_size() : 0;
  struct reducer *reducer = allocate_field(1, sizeof *reducer + ranks * sizeof(struct slot *));
  reducer->ranks = ranks;
  if (ranks > 0)
    reducer->mine = allocate_shared_field(2, sizeof(struct slot));
  for (int rank = 0; rank < ranks; rank++)
    reducer->slots[rank] = counterpart(reducer->mine, rank);
  return reducer;
}

double reduce_double(struct reducer *reducer, double value, MPI_Op operation) {
  double result = 0;
  if (reducer->ranks == 0) {
    MPI_Allreduce(&value, &result, 1, MPI_DOUBLE, operation, MPI_COMM_WORLD);
    return result;
  }
  const long number = ++reducer->number;
  reducer->mine[number % 2].value = value;
  announce_count(&reducer->mine[number % 2].number, number);
  for (int rank = 0; rank < reducer->ranks; rank++) {
    const struct slot *slot = &reducer->slots[rank][number % 2];
    await_count(&slot->number, number);
    if (operation == MPI_SUM)
      result += slot->value;
    else if (rank == 0 || slot->value < result)
      result = slot->value;
  }
  return result;
}
