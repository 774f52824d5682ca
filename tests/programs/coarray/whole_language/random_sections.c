// Random puts and gets without synchronisation between them, against a model of the neighbour.
#include "suite.h"

#include <string.h>

enum { NZ = 6, NY = 8, NX = 12, ROUNDS = 150 };

static long box[NZ][NY][NX]:[*];

struct section {
  int first[3], length[3], step[3];
};

#define SECTION(s)                                                                                 \
  [s.first[0]:s.length[0]:s.step[0]][s.first[1]:s.length[1]:s.step[1]]                             \
  [s.first[2]:s.length[2]:s.step[2]]

static unsigned state;

static int below(int limit) {
  state = state * 1103515245 + 12345;
  return (int)(state >> 16) % limit;
}

// One that has these lengths, in some order of the dimensions.
static struct section random_section(const int lengths[3]) {
  static const int extents[] = {NZ, NY, NX};
  struct section s;
  for (int d = 0, turn = below(3); d < 3; d++) {
    const int length = lengths[(d + turn) % 3];
    const int step = below(2) ? 1 : 1 + below(length > 1 ? (extents[d] - 1) / (length - 1) : 3);
    const int reach = (length - 1) * step, low = below(extents[d] - reach);
    const int backwards = below(5) == 0;
    s.first[d] = backwards ? low + reach : low;
    s.length[d] = length;
    s.step[d] = backwards ? -step : step;
  }
  return s;
}

static long *nth(long array[NZ][NY][NX], const struct section *s, int n) {
  int at[3];
  for (int d = 2; d >= 0; n /= s->length[d--])
    at[d] = s->first[d] + n % s->length[d] * s->step[d];
  return &array[at[0]][at[1]][at[2]];
}

void random_sections(void) {
  static long model[NZ][NY][NX], local[NZ][NY][NX], expected[NZ][NY][NX];
  state = 1 + me;
  for (int round = 0; round < ROUNDS; round++) {
    const int lengths[] = {1 + below(NZ), 1 + below(NZ), 1 + below(NZ)};
    const int count = lengths[0] * lengths[1] * lengths[2];
    const struct section here = random_section(lengths), there = random_section(lengths);
    if (below(3) > 0) {
      for (int n = 0; n < count; n++)
        *nth(model, &there, n) = *nth(local, &here, n) = 1000L * round + n;
      box SECTION(there):[right] = local SECTION(here);
      continue;
    }
    memcpy(expected, local, sizeof local);
    for (int n = 0; n < count; n++)
      *nth(expected, &here, n) = *nth(model, &there, n);
    local SECTION(here) = box SECTION(there):[right];
    CHECK(memcmp(local, expected, sizeof local) == 0);
  }
  SYNC();
  local[:][:][:] = box[:][:][:]:[right];
  CHECK(memcmp(local, model, sizeof local) == 0);
}
