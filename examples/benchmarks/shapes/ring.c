#include "ring.h"

#include "../race.h"

#include <mpi.h>
#include <stdint.h>
#include <string.h>

struct tile ring_tile(const struct shape *shape) {
  int rank, ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (shape->split % ranks != 0 || shape->split / ranks < 2 * shape->width)
    abort_twin("%s: %d cells do not make %d equal blocks with two edges each", shape->name,
               shape->split, ranks);
  return (struct tile){.range = {{0, shape->outer}, block_range(shape->split, ranks, rank)},
                       .neighbor = {{MPI_PROC_NULL, MPI_PROC_NULL},
                                    {(rank + ranks - 1) % ranks, (rank + 1) % ranks}}};
}

size_t doubles_per_field(const struct shape *shape) {
  const size_t stored = ring_tile(shape).range[AXIS_X].count + 2 * shape->width;
  return shape->outer * stored * shape->inner;
}

// What a rank writes into one edge in one repetition.
static double stamp(long repetition, int rank, enum side side) {
  return (double)repetition * 0x1p21 + 2 * rank + side;
}

static uint64_t bits_of(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

// `run`, the doubles in one row of an edge, is a constant wherever it is small.
__attribute__((always_inline)) static inline bool repeat(struct exchanger *self, long repetitions,
                                                         size_t run) {
  const struct shape shape = self->shape;
  const struct tile tile = ring_tile(&shape);
  const size_t owned = (size_t)tile.range[AXIS_X].count * shape.inner, row = owned + 2 * run;
  const size_t end = shape.outer * row;
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);

  uint64_t wrong = 0;
  for (; repetitions > 0; repetitions--) {
    const long now = ++self->repetitions;
    const double low = stamp(now, rank, SIDE_BELOW), high = stamp(now, rank, SIDE_ABOVE);
    for (int field = 0; field < shape.fields; field++)
      for (double *at = self->fields[field], *stop = at + end; at < stop; at += row) {
        for (size_t k = 0; k < run; k++)
          at[run + k] = low;
        for (size_t k = 0; k < run; k++)
          at[owned + k] = high;
      }

    self->exchange(self);

    const uint64_t below = bits_of(stamp(now, tile.neighbor[AXIS_X][SIDE_BELOW], SIDE_ABOVE));
    const uint64_t above = bits_of(stamp(now, tile.neighbor[AXIS_X][SIDE_ABOVE], SIDE_BELOW));
    for (int field = 0; field < shape.fields; field++)
      for (const double *at = self->fields[field], *stop = at + end; at < stop; at += row)
        for (size_t k = 0; k < run; k++)
          wrong |= (bits_of(at[k]) ^ below) | (bits_of(at[run + owned + k]) ^ above);
  }
  return wrong == 0;
}

static void run_exchanger(void *context, long repetitions) {
  struct exchanger *self = context;
  const size_t run = (size_t)self->shape.width * self->shape.inner;
  const bool correct = run == 1   ? repeat(self, repetitions, 1)
                       : run == 2 ? repeat(self, repetitions, 2)
                                  : repeat(self, repetitions, run);
  require(correct, self->shape.name, self->name);
}

static void call_reflect(struct exchanger *self) { (*(void (**)(void))self->state)(); }

void race_shape(struct shape shape, void (*reflect)(void), void *const fields[]) {
  enum { MAX_EXCHANGERS = 12 };
  if (!case_is_wanted(shape.name))
    return;
  struct exchanger list[MAX_EXCHANGERS] = {
      {.name = "xmp", .shape = shape, .exchange = call_reflect, .state = (void *)&reflect}};
  for (int field = 0; field < shape.fields; field++)
    list[0].fields[field] = fields[field];
  struct exchanger *end = add_bare_exchangers(&shape, add_mpi_exchangers(&shape, list + 1));
#ifdef WITH_PETSC
  end = add_petsc_exchangers(&shape, end);
#endif

  const int count = (int)(end - list);
  struct contender contenders[MAX_EXCHANGERS];
  for (int at = 0; at < count; at++)
    contenders[at] = (struct contender){list[at].name, run_exchanger, &list[at]};
  race(shape.name, count, contenders);
  for (int at = 0; at < count; at++)
    if (list[at].destroy)
      list[at].destroy(&list[at]);
}
