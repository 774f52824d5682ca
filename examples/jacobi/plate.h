// What jacobi.c and its MPI twin share: a plate whose edges keep their first temperatures.
#pragma once

#include "../support/run.h"

static const char usage[] = "usage: jacobi [NX NY STEPS]\n"
                            "  NX NY STEPS  points along each axis, and sweeps (default 512 512 1000)";

static inline struct run read_plate(int argc, char **argv) {
  return read_run(argc, argv, (struct run){.nx = 512, .ny = 512, .steps = 1000}, 3, usage);
}

// One hot edge, and ripples elsewhere.
static inline double initial_temperature(int j, int i) {
  return j == 0 ? 100 : 10 + (7 * j + 3 * i) % 16;
}

static inline void say_result(struct run run, double sum, uint64_t checksum) {
  say("mean temperature: %.9f", sum / run.nx / run.ny);
  say_checksum(checksum);
}
