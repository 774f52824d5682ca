// The cells that a tile exchanges with one neighbour.
#pragma once

#include "halo.h"

#include <mpi.h>

enum { FACES = AXES * SIDES }; // a face's number is axis * SIDES + side

// Where one face lies in a field: `runs` runs, one per row.
struct face {
  int peer; // MPI_PROC_NULL if there is nothing to exchange
  size_t runs, run_bytes;
  size_t edge[HALO_MAX_FIELDS], ghost[HALO_MAX_FIELDS]; // byte offsets
  // For messages.
  MPI_Datatype type; // of one field's edge or ghost
  char *outbox, *inbox;
};

static inline int opposite(int face) { return face ^ 1; }

// A `whole` face spans the halo of the other axis too.
struct face locate_face(const struct tile *tile, const struct halo_shape *shape, enum axis axis,
                        enum side side, bool whole);
