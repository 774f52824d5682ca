// Lets an XcalableMP example build as serial C too: stand-ins for the few library calls that the
// examples make, and the timing of a run.
#pragma once

#include "program.h"

#ifdef _XCALABLEMP
#include <xmp.h>

#define ALLOCATE(array, ...) xmp_malloc(xmp_desc_of(array), __VA_ARGS__)
#else
#define ALLOCATE(array, rows, ...) allocate_rows(rows, sizeof *(array))

static inline int xmpc_node_num(void) { return 0; }
static inline int xmp_num_nodes(void) { return 1; }
#endif

// Collective. Returns the time at which all nodes were ready.
static inline double start_timing(void) {
#pragma xmp barrier
  exchange_seconds = 0;
  return wall_seconds();
}

// Collective. Prints what the run has cost, and returns its seconds.
static inline double finish_timing(double start) {
  double seconds = wall_seconds() - start;
  double exchange = exchange_seconds;
  double mebibytes = resident_mebibytes();
#pragma xmp reduction(max : seconds, mebibytes)
#pragma xmp reduction(+ : exchange)
  say_costs(seconds, exchange / xmp_num_nodes(), mebibytes);
  return seconds;
}
