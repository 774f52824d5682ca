// The hand-written MPI baseline: the twins' exchange in each of its styles.
#include "../../twin/host.h"
#include "../race.h"
#include "ring.h"

static void exchange(struct exchanger *self) { exchange_halo(self->state, self->fields); }
static void destroy(struct exchanger *self) { destroy_halo(self->state); }

struct exchanger *add_mpi_exchangers(const struct shape *shape, struct exchanger *list) {
  static const char *const names[HALO_STYLES] = {"mpi:packed",  "mpi:datatype", "mpi:in-place",
                                                 "window:pull", "window:push",  "window:mailbox"};
  const struct tile tile = ring_tile(shape);
  const struct halo_shape halo = {
      .cell_bytes = shape->inner * sizeof(double),
      .stored = {shape->outer, tile.range[AXIS_X].count + 2 * shape->width},
      .first = {0, shape->width},
      .depth = {0, shape->width},
      .fields = shape->fields};
  for (int style = 0; style < HALO_STYLES; style++) {
    if (!contender_is_wanted(names[style]) || (uses_shared_window(style) && host_size() == 1))
      continue;
    *list = (struct exchanger){.name = names[style],
                               .shape = *shape,
                               .exchange = exchange,
                               .destroy = destroy,
                               .state = create_halo(&tile, &halo, style)};
    for (int field = 0; field < shape->fields; field++)
      list->fields[field] = allocate_halo_field(style, doubles_per_field(shape), sizeof(double));
    list++;
  }
  return list;
}
