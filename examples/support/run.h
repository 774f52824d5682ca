// The command line of the examples that take only a grid's extents and a number of steps.
#pragma once

#include "program.h"

#include <inttypes.h>

struct run {
  int nx, ny, nz; // x is the fastest subscript; a plane has no nz
  int steps;
};

// Reads NX NY STEPS, or NX NY NZ STEPS if `standard` has an nz. Without arguments it is `standard`.
static inline struct run read_run(int argc, char **argv, struct run standard, int least_extent,
                                  const char *usage) {
  if (argc == 1)
    return standard;
  if (argc != (standard.nz ? 5 : 4))
    fail("expected the numbers %s STEPS\n%s", standard.nz ? "NX NY NZ" : "NX NY", usage);
  struct run run;
  run.nx = parse_count("NX", argv[1], least_extent, 1000000);
  run.ny = parse_count("NY", argv[2], least_extent, 1000000);
  run.nz = standard.nz ? parse_count("NZ", argv[3], least_extent, 1000000) : 0;
  run.steps = parse_count("STEPS", argv[argc - 1], 0, 1000000000);
  return run;
}

static inline void say_checksum(uint64_t checksum) { say("checksum: %016" PRIx64, checksum); }
