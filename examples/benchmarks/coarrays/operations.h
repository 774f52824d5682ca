// The operations of coarrays.c by hand: through MPI's one-sided calls, and by plain loads and
// stores in a shared window. Every rank works on its right neighbour at once.
#pragma once

#include "../race.h"

enum { MEBIBYTE_WORDS = 1 << 17, SIDE = 100 };

// What each rank exposes.
struct memory {
  long word, counter, guarded, lock;
  _Alignas(64) long block[MEBIBYTE_WORDS];
  int cube[SIDE][SIDE][SIDE];
};

enum operation {
  PUT_WORD,
  GET_WORD,
  PUT_BLOCK,
  GET_BLOCK,
  PUT_STRIDED,
  FETCH_ADD,
  COUNT_ALONE,    // under the right neighbour's lock
  COUNT_TOGETHER, // under the first rank's
  BARRIER,
  OPERATIONS
};

static inline void fill_block(struct memory *memory) {
  for (int i = 0; i < MEBIBYTE_WORDS; i++)
    memory->block[i] = i;
}

// The sender's cube is all 1. The put has [0:25:4][0:40:2][0:50:2].
static inline bool received_strided_put(const struct memory *memory) {
  bool correct = true;
  for (int k = 0; k < SIDE; k++)
    for (int j = 0; j < SIDE; j++)
      for (int i = 0; i < SIDE; i++)
        correct &= memory->cube[k][j][i] == (k % 4 == 0 && j < 80 && j % 2 == 0 && i % 2 == 0);
  return correct;
}

// Collective. Races Penumbra against every way of doing the operation by hand that can run here.
// Puts are from `local`.
void race_operation(const char *name, enum operation operation, struct contender ours,
                    const struct memory *local);
