// The 7-point heat solver that heat3d.c and heat3d_mpi.c share: N^3 points with a fixed boundary,
// where N is given at compile time.
#pragma once

#include "../support/program.h"

#include <inttypes.h>

#define DIFFUSED(u)                                                                                \
  (0.4 * u[i][j][k] + 0.1 * (u[i - 1][j][k] + u[i + 1][j][k] + u[i][j - 1][k] + u[i][j + 1][k] +   \
                             u[i][j][k - 1] + u[i][j][k + 1]))

static inline double initial_temperature(int i, int j, int k) {
  return 1 + (7 * i + 3 * j + k) % 16;
}

static inline uint64_t point_checksum(int i, int j, int k, double value) {
  return checksum_term(((uint64_t)i * N + j) * N + k, value);
}

// The two arrays take turns, so steps come in pairs.
static inline int read_step_pairs(int argc, char **argv) {
  if (argc != 2)
    fail("expected the number of steps");
  const int steps = parse_count("the number of steps", argv[1], 0, 1000000000);
  if (steps % 2 != 0)
    fail("the number of steps must be even, not %d", steps);
  return steps / 2;
}
