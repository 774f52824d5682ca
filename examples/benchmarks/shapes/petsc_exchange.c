// The library baseline: PETSc's ghost update of a DMDA, in place. The fields are interleaved, as
// PETSc's users keep them, which gives it one message per neighbour and longer runs than the rest.
#include "../race.h"
#include "ring.h"

#include <petscdmda.h>

#define CHECKED(call) PetscCallAbort(PETSC_COMM_WORLD, call)

struct ghosted {
  DM grid;
  Vec vector;
};

static void exchange(struct exchanger *self) {
  const struct ghosted *ghosted = self->state;
  CHECKED(DMLocalToLocalBegin(ghosted->grid, ghosted->vector, INSERT_VALUES, ghosted->vector));
  CHECKED(DMLocalToLocalEnd(ghosted->grid, ghosted->vector, INSERT_VALUES, ghosted->vector));
}

static void destroy(struct exchanger *self) {
  struct ghosted *ghosted = self->state;
  CHECKED(VecDestroy(&ghosted->vector));
  CHECKED(DMDestroy(&ghosted->grid));
  CHECKED(PetscFree(ghosted));
  CHECKED(PetscFinalize());
}

struct exchanger *add_petsc_exchanger(const struct shape *shape, struct exchanger *list) {
  if (!contender_is_wanted("petsc"))
    return list;
  struct shape interleaved = *shape;
  interleaved.inner *= shape->fields;
  interleaved.fields = 1;
  const size_t doubles = doubles_per_field(&interleaved);
  double *values = allocate_field(doubles, sizeof(double));

  CHECKED(PetscInitializeNoArguments());
  struct ghosted *ghosted;
  CHECKED(PetscNew(&ghosted));
  CHECKED(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_PERIODIC, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR,
                       shape->split, shape->outer, PETSC_DECIDE, 1, interleaved.inner, shape->width,
                       NULL, NULL, &ghosted->grid));
  CHECKED(DMSetUp(ghosted->grid));
  CHECKED(VecCreateSeqWithArray(PETSC_COMM_SELF, interleaved.inner, (PetscInt)doubles, values,
                                &ghosted->vector));
  *list = (struct exchanger){.name = "petsc",
                             .shape = interleaved,
                             .fields = {values},
                             .exchange = exchange,
                             .destroy = destroy,
                             .state = ghosted};
  return list + 1;
}
