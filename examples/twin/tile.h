// The twins' decomposition: the rectangle of a mesh that this rank owns, and its neighbours in
// MPI_COMM_WORLD. Nothing here communicates.
#pragma once

#include "../support/range.h"

#include <stdbool.h>
#include <stddef.h>

enum axis { AXIS_Y, AXIS_X, AXES }; // y is the slower subscript
enum side { SIDE_BELOW, SIDE_ABOVE, SIDES };

// A tile without cells has a count of 0 along both axes and is nobody's neighbour.
struct tile {
  struct range range[AXES];
  int neighbor[AXES][SIDES]; // MPI_PROC_NULL at the mesh's edge
};

typedef struct range split_function(int extent, int parts, int part);

// Lays the ranks out as `nodes p[*][*]` does: nearly square, with the longer side along y.
struct tile make_tile(int rows, int columns, bool periodic, split_function *split);

// Prints the message and ends the job.
__attribute__((noreturn, format(printf, 1, 2))) void abort_twin(const char *format, ...);
