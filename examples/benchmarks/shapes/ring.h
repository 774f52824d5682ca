// The halo benchmark's common ground. Arrays are split along one periodic axis over a ring of
// ranks. One repetition writes the edge cells, exchanges them, and reads the halo: without the
// write and the read, a method that leaves the data in the wrong core's cache would look fast.
#pragma once

#include "../../twin/halo.h"

// Any array split along one axis is [outer][split][inner] doubles.
struct shape {
  const char *name;
  int outer, split, inner; // global
  int width, fields;
};

// One way of exchanging, with arrays of its own: [outer][width + owned + width][inner] each.
struct exchanger {
  const char *name;
  struct shape shape;
  void *fields[HALO_MAX_FIELDS];
  void (*exchange)(struct exchanger *self);
  void (*destroy)(struct exchanger *self); // may be null
  void *state;
  long repetitions; // so far
};

// This rank's block, in the terms of the twins: y is the outer axis and x the split one.
struct tile ring_tile(const struct shape *shape);
size_t doubles_per_field(const struct shape *shape);

// All are collective. Each that can run here appends to `list`, and returns the list's new end.
struct exchanger *add_mpi_exchangers(const struct shape *shape, struct exchanger *list);
struct exchanger *add_bare_exchangers(const struct shape *shape, struct exchanger *list);
struct exchanger *add_petsc_exchangers(const struct shape *shape, struct exchanger *list);

// Collective. Races the `reflect` of the given local sections against the baselines.
void race_shape(struct shape shape, void (*reflect)(void), void *const fields[]);
