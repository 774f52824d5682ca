// Hand-written MPI for a square array of doubles in equal row slabs. The target is either `size`
// rows of `share` columns, or the row slab of the transpose.
#pragma once

#include "race.h"

struct slabs {
  int size, rank, ranks;
  int share; // size / ranks
  double *source, *target, *sent, *received;
};

// Collective. `size` must divide by the number of ranks.
struct slabs make_slabs(int size);

enum { MOST_SLAB_CONTENDERS = 10 };

// Appends every way of doing it that can run here, and returns the list's new end.
struct contender *add_slab_contenders(const struct slabs *slabs, bool transposes,
                                      struct contender *list);
