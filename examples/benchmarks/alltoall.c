#include "alltoall.h"

#include "../twin/tile.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, BLOCK = 8 }; // a block is one cache line wide

static double *allocate(size_t count) {
  const size_t bytes = (count * sizeof(double) + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
  double *values = aligned_alloc(HUGE_PAGE, bytes);
  if (!values)
    abort_twin("cannot allocate %zu bytes", bytes);
  madvise(values, bytes, MADV_HUGEPAGE);
  return memset(values, 0, bytes);
}

struct slabs make_slabs(int size) {
  int ranks;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (size % (ranks * BLOCK) != 0)
    abort_twin("%d rows do not divide among %d ranks in blocks of %d", size, ranks, BLOCK);
  const size_t count = (size_t)size * (size_t)(size / ranks);
  return (struct slabs){
      size,           ranks, size / ranks, allocate(count), allocate(count), allocate(count),
      allocate(count)};
}

// Both act on an n x n square. Strides are those of the rows.
typedef void square_copy(double *restrict to, long to_stride, const double *restrict from,
                         long from_stride, long n);

static void copy_square(double *restrict to, long to_stride, const double *restrict from,
                        long from_stride, long n) {
  for (long i = 0; i < n; i++)
    memcpy(to + i * to_stride, from + i * from_stride, (size_t)n * sizeof *to);
}

static void transpose_square(double *restrict to, long to_stride, const double *restrict from,
                             long from_stride, long n) {
  for (long row = 0; row < n; row += BLOCK)
    for (long column = 0; column < n; column += BLOCK)
      for (long i = row; i < row + BLOCK; i++)
        for (long j = column; j < column + BLOCK; j++)
          to[i * to_stride + j] = from[j * from_stride + i];
}

// With no `unpack`, the messages land in the target.
static void exchange(const struct slabs *slabs, long repetitions, square_copy *pack,
                     square_copy *unpack) {
  const long n = slabs->share;
  for (long repetition = 0; repetition < repetitions; repetition++) {
    for (int peer = 0; peer < slabs->ranks; peer++)
      pack(slabs->sent + peer * n * n, n, slabs->source + peer * n, slabs->size, n);
    MPI_Alltoall(slabs->sent, (int)(n * n), MPI_DOUBLE, unpack ? slabs->received : slabs->target,
                 (int)(n * n), MPI_DOUBLE, MPI_COMM_WORLD);
    for (int peer = 0; unpack && peer < slabs->ranks; peer++)
      unpack(slabs->target + peer * n, slabs->size, slabs->received + peer * n * n, n, n);
  }
}

void move_to_columns(void *context, long repetitions) {
  exchange(context, repetitions, copy_square, NULL);
}

void transpose_then_exchange(void *context, long repetitions) {
  exchange(context, repetitions, transpose_square, copy_square);
}

void exchange_then_transpose(void *context, long repetitions) {
  exchange(context, repetitions, copy_square, transpose_square);
}
