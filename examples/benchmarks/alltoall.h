// Hand-written MPI for a square array of doubles in equal row slabs: MPI_Alltoall, with local
// copies around it. Each function is a contender of race.h, whose context is a `struct slabs`.
#pragma once

struct slabs {
  int size, ranks;
  int share; // size / ranks
  double *source, *target, *sent, *received;
};

// `size` must divide by the number of ranks. The arrays ask for huge pages, as Penumbra's do.
struct slabs make_slabs(int size);

// The target is `size` rows of `share` columns. No unpacking is needed.
void move_to_columns(void *context, long repetitions);

// The target is the row slab of the transpose. The blocked transposition is part of the packing or
// of the unpacking.
void transpose_then_exchange(void *context, long repetitions);
void exchange_then_transpose(void *context, long repetitions);
