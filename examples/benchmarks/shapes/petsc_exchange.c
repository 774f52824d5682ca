// The library baseline: a PetscSF, the star forest beneath PETSc's scatters and ghost updates, from
// the neighbours' edges straight to the halo. DMLocalToLocal would copy the interior as well.
//
// The fields are interleaved, as PETSc's users keep them, which gives it longer runs than the rest.
// One forest sends one message per neighbour; one for each side lets contiguous faces go unpacked.
#include "../../twin/memory.h"
#include "../race.h"
#include "ring.h"

#include <petscsf.h>

#define CHECKED(call) PetscCallAbort(PETSC_COMM_WORLD, call)

struct forests {
  int count;
  PetscSF each[SIDES];
  MPI_Datatype cell;
};

static int live_exchangers;

static void exchange(struct exchanger *self) {
  const struct forests *forests = self->state;
  void *values = self->fields[0];
  for (int at = 0; at < forests->count; at++)
    CHECKED(PetscSFBcastBegin(forests->each[at], forests->cell, values, values, MPI_REPLACE));
  for (int at = 0; at < forests->count; at++)
    CHECKED(PetscSFBcastEnd(forests->each[at], forests->cell, values, values, MPI_REPLACE));
}

static void destroy(struct exchanger *self) {
  struct forests *forests = self->state;
  for (int at = 0; at < forests->count; at++)
    CHECKED(PetscSFDestroy(&forests->each[at]));
  MPI_Type_free(&forests->cell);
  CHECKED(PetscFree(forests));
  if (--live_exchangers == 0)
    CHECKED(PetscFinalize());
}

// Its leaves are the halo cells of the sides from `first` to `last`.
static PetscSF create_forest(const struct shape *shape, int first, int last) {
  const struct tile tile = ring_tile(shape);
  const PetscInt width = shape->width, owned = tile.range[AXIS_X].count, row = owned + 2 * width;
  const PetscInt ghost[SIDES] = {0, width + owned}, their_edge[SIDES] = {owned, width};
  PetscInt leaves = 0, *local;
  PetscSFNode *remote;
  CHECKED(PetscMalloc1(SIDES * shape->outer * width, &local));
  CHECKED(PetscMalloc1(SIDES * shape->outer * width, &remote));
  for (PetscInt start = 0; start < shape->outer * row; start += row)
    for (int side = first; side <= last; side++)
      for (PetscInt k = 0; k < width; k++) {
        local[leaves] = start + ghost[side] + k;
        remote[leaves++] = (PetscSFNode){tile.neighbor[AXIS_X][side], start + their_edge[side] + k};
      }
  PetscSF forest;
  CHECKED(PetscSFCreate(PETSC_COMM_WORLD, &forest));
  CHECKED(PetscSFSetGraph(forest, shape->outer * row, leaves, local, PETSC_OWN_POINTER, remote,
                          PETSC_OWN_POINTER));
  CHECKED(PetscSFSetUp(forest));
  return forest;
}

struct exchanger *add_petsc_exchangers(const struct shape *shape, struct exchanger *list) {
  static const char *const names[] = {"petsc:one forest", "petsc:two forests"};
  struct shape interleaved = *shape;
  interleaved.inner *= shape->fields;
  interleaved.fields = 1;
  for (int count = 1; count <= SIDES; count++) {
    if (!contender_is_wanted(names[count - 1]))
      continue;
    if (live_exchangers++ == 0)
      CHECKED(PetscInitializeNoArguments());
    struct forests *forests;
    CHECKED(PetscNew(&forests));
    forests->count = count;
    for (int at = 0; at < count; at++)
      forests->each[at] = create_forest(shape, at, count == 1 ? SIDE_ABOVE : at);
    MPI_Type_contiguous(interleaved.inner, MPI_DOUBLE, &forests->cell);
    MPI_Type_commit(&forests->cell);
    *list++ = (struct exchanger){
        .name = names[count - 1],
        .shape = interleaved,
        .fields = {allocate_field(doubles_per_field(&interleaved), sizeof(double))},
        .exchange = exchange,
        .destroy = destroy,
        .state = forests};
  }
  return list;
}
