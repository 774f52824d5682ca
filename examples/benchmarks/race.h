// Times several ways of doing one thing, in turns within one run, so that all of them meet the same
// cores, clock speed and neighbours. Prints one line of JSON for each, which examples/benchmark
// reads:
//
//   {"case": "one double", "contender": "xmp", "seconds": 1.9e-07, "spread": 0.02}
//
// `seconds` is the median over the turns of the slowest rank's time for one repetition, and
// `spread` the interquartile range as a fraction of it. A contender named "mpi:packed" is one
// variant of "mpi", and the fastest variant stands for them all.
//
// RACE_CASES and RACE_CONTENDERS, if set, are comma-separated beginnings of the names to run.
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

struct contender {
  const char *name; // plain text that needs no escaping in JSON
  void (*run)(void *context, long repetitions);
  void *context;
};

bool case_is_wanted(const char *name);
bool contender_is_wanted(const char *name);

// Collective over MPI_COMM_WORLD. Each contender first runs untimed, for long enough that the
// runtime's tuner settles.
void race(const char *case_name, int count, const struct contender contenders[]);

// Ends the job unless `correct`: a wrong answer has no time.
void require(bool correct, const char *case_name, const char *contender);

#ifdef __cplusplus
}
#endif
