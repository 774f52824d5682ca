// The limit on one host: copies through shared memory, with nothing around them but spinning on
// flags. Each rank has two counters that only it writes, and n is the number of the exchange.
//
//   pull     ready = n; await the neighbours' ready; their edges -> my halo; done = n; await done
//   push     ready = n; await the neighbours' ready; my edges -> their halo; done = n; await done
//   mailbox  my edges -> my box n % 2; ready = n; await ready; their boxes n % 2 -> my halo
//
// A box is free again two exchanges later: its reader has by then announced the one in between.
#include "../../twin/host.h"
#include "../../twin/memory.h"
#include "../../twin/runs.h"
#include "../race.h"
#include "ring.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

enum { STAGGER = 5 * 64 };

// One rank's shared memory.
struct segment {
  alignas(128) atomic_long ready;
  alignas(128) atomic_long done;
  alignas(128) char data[]; // the fields, or the boxes
};

struct bare {
  struct segment *mine, *neighbor[SIDES];
  size_t rows, row_bytes, run_bytes, field_bytes;
  size_t edge[SIDES], ghost[SIDES];
};

static void announce(atomic_long *counter, long number) {
  atomic_store_explicit(counter, number, memory_order_release);
}

static void await(const atomic_long *counter, long number) {
  while (atomic_load_explicit(counter, memory_order_acquire) < number)
    ;
}

static void copy_directly(struct exchanger *self, bool pull) {
  const struct bare *bare = self->state;
  announce(&bare->mine->ready, self->repetitions);
  for (int side = 0; side < SIDES; side++) {
    await(&bare->neighbor[side]->ready, self->repetitions);
    for (int field = 0; field < self->shape.fields; field++) {
      char *mine = bare->mine->data + field * bare->field_bytes;
      char *theirs = bare->neighbor[side]->data + field * bare->field_bytes;
      copy_runs(pull ? mine + bare->ghost[side] : theirs + bare->ghost[!side], bare->row_bytes,
                pull ? theirs + bare->edge[!side] : mine + bare->edge[side], bare->row_bytes,
                bare->rows, bare->run_bytes);
    }
  }
  announce(&bare->mine->done, self->repetitions);
  for (int side = 0; side < SIDES; side++)
    await(&bare->neighbor[side]->done, self->repetitions);
}

static void pull(struct exchanger *self) { copy_directly(self, true); }
static void push(struct exchanger *self) { copy_directly(self, false); }

static char *box(const struct exchanger *self, struct segment *owner, int side, int field) {
  const struct bare *bare = self->state;
  const size_t slot = (self->repetitions % 2 * SIDES + side) * self->shape.fields + field;
  return owner->data + slot * bare->rows * bare->run_bytes;
}

static void mail(struct exchanger *self) {
  const struct bare *bare = self->state;
  for (int field = 0; field < self->shape.fields; field++)
    for (int side = 0; side < SIDES; side++)
      copy_runs(box(self, bare->mine, side, field), bare->run_bytes,
                (char *)self->fields[field] + bare->edge[side], bare->row_bytes, bare->rows,
                bare->run_bytes);
  announce(&bare->mine->ready, self->repetitions);
  for (int side = 0; side < SIDES; side++)
    await(&bare->neighbor[side]->ready, self->repetitions);
  for (int field = 0; field < self->shape.fields; field++)
    for (int side = 0; side < SIDES; side++)
      copy_runs((char *)self->fields[field] + bare->ghost[side], bare->row_bytes,
                box(self, bare->neighbor[side], !side, field), bare->run_bytes, bare->rows,
                bare->run_bytes);
}

static void destroy(struct exchanger *self) { free(self->state); }

static struct bare *create_bare(const struct shape *shape, bool boxes) {
  const struct tile tile = ring_tile(shape);
  const size_t owned_bytes = sizeof(double) * shape->inner * tile.range[AXIS_X].count;
  const size_t run_bytes = sizeof(double) * shape->inner * shape->width;
  struct bare *bare = malloc(sizeof *bare);
  if (!bare)
    abort_twin("out of memory");
  *bare = (struct bare){.rows = shape->outer,
                        .row_bytes = owned_bytes + 2 * run_bytes,
                        .run_bytes = run_bytes,
                        .field_bytes = doubles_per_field(shape) * sizeof(double) + STAGGER,
                        .edge = {run_bytes, owned_bytes},
                        .ghost = {0, run_bytes + owned_bytes}};

  const size_t per_field = boxes ? bare->rows * run_bytes * 2 * SIDES : bare->field_bytes;
  char *memory = allocate_shared_field(1, 2 * sizeof(struct segment) + shape->fields * per_field);
  bare->mine = (struct segment *)(memory + -(uintptr_t)memory % alignof(struct segment));
  for (int side = 0; side < SIDES; side++)
    bare->neighbor[side] = counterpart(bare->mine, tile.neighbor[AXIS_X][side]);
  return bare;
}

struct exchanger *add_bare_exchangers(const struct shape *shape, struct exchanger *list) {
  static const struct exchanger kinds[] = {{.name = "bare:pull", .exchange = pull},
                                           {.name = "bare:push", .exchange = push},
                                           {.name = "bare:mailbox", .exchange = mail}};
  for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++) {
    if (!contender_is_wanted(kinds[kind].name) || !all_on_one_host())
      continue;
    const bool boxes = kinds[kind].exchange == mail;
    struct bare *bare = create_bare(shape, boxes);
    *list = kinds[kind];
    list->shape = *shape;
    list->destroy = destroy;
    list->state = bare;
    for (int field = 0; field < shape->fields; field++)
      list->fields[field] = boxes ? allocate_field(doubles_per_field(shape), sizeof(double))
                                  : bare->mine->data + field * bare->field_bytes;
    list++;
  }
  return list;
}
