// What heat3d.c and its MPI twin share: the heat equation in a box whose faces keep their first
// temperatures, by explicit steps of a seven-point stencil.
#pragma once

#include "../support/run.h"

#define DIFFUSED(u)                                                                                \
  (0.4 * u[k][j][i] + 0.1 * (u[k - 1][j][i] + u[k + 1][j][i] + u[k][j - 1][i] + u[k][j + 1][i] +   \
                             u[k][j][i - 1] + u[k][j][i + 1]))

static const char usage[] =
    "usage: heat3d [NX NY NZ STEPS]\n"
    "  NX NY NZ STEPS  points along each axis, and time steps (default 64 64 64 1000)";

static inline struct run read_box(int argc, char **argv) {
  return read_run(argc, argv, (struct run){64, 64, 64, 1000}, 3, usage);
}

// One hot face, and ripples elsewhere.
static inline double initial_temperature(int k, int j, int i) {
  return k == 0 ? 100 : 10 + (7 * k + 3 * j + i) % 16;
}

static inline void say_result(struct run run, double sum, uint64_t checksum) {
  say("mean temperature: %.9f", sum / run.nx / run.ny / run.nz);
  say_checksum(checksum);
}
