#include "tile.h"

#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void abort_twin(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fputc('\n', stderr);
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  exit(EXIT_FAILURE);
}

// The next part with cells in the direction of `step`, or -1.
static int next_part(int extent, int parts, int part, int step, bool periodic,
                     split_function *split) {
  do
    part = periodic ? (part + step + parts) % parts : part + step;
  while (part >= 0 && part < parts && split(extent, parts, part).count == 0);
  return part < parts ? part : -1;
}

static int shorter_side(int ranks) {
  int side = 1;
  for (int divisor = 2; divisor * divisor <= ranks; divisor++)
    if (ranks % divisor == 0)
      side = divisor;
  return side;
}

struct tile make_tile(int rows, int columns, bool periodic, split_function *split) {
  int rank, ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int across = shorter_side(ranks);
  const int extent[AXES] = {rows, columns};
  const int parts[AXES] = {ranks / across, across};
  const int part[AXES] = {rank / across, rank % across};
  const int rank_stride[AXES] = {across, 1};

  struct tile tile = {.neighbor = {{MPI_PROC_NULL, MPI_PROC_NULL}, {MPI_PROC_NULL, MPI_PROC_NULL}}};
  for (int axis = 0; axis < AXES; axis++)
    if (split(extent[axis], parts[axis], part[axis]).count == 0)
      return tile;
  for (int axis = 0; axis < AXES; axis++) {
    tile.range[axis] = split(extent[axis], parts[axis], part[axis]);
    for (int side = 0; side < SIDES; side++) {
      const int step = side == SIDE_BELOW ? -1 : 1;
      const int next = next_part(extent[axis], parts[axis], part[axis], step, periodic, split);
      if (next >= 0)
        tile.neighbor[axis][side] = rank + (next - part[axis]) * rank_stride[axis];
    }
  }
  return tile;
}
