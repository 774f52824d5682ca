#include "race.h"

#include "../twin/tile.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TURNS = 21, WARM_UP_REPETITIONS = 1000 };
static const double turn_seconds = 0.004;
static const double warm_up_seconds = 0.4; // cuts the warm-up of slow contenders short

static bool is_wanted(const char *variable, const char *name) {
  const char *list = getenv(variable);
  if (!list)
    return true;
  for (;; list++) {
    const size_t length = strcspn(list, ",");
    if (strncmp(list, name, length) == 0)
      return true;
    list += length;
    if (*list == '\0')
      return false;
  }
}

bool case_is_wanted(const char *name) { return is_wanted("RACE_CASES", name); }
bool contender_is_wanted(const char *name) { return is_wanted("RACE_CONTENDERS", name); }

void require(bool correct, const char *case_name, const char *contender) {
  if (!correct)
    abort_twin("%s: %s gave a wrong answer", case_name, contender);
}

// The same number on every rank, so that all decide alike.
static double time_turn(const struct contender *contender, long repetitions) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  contender->run(contender->context, repetitions);
  double seconds = MPI_Wtime() - start;
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds;
}

// Returns the repetitions that fill a turn.
static long warm_up(const struct contender *contender) {
  double spent = 0;
  for (long repetitions = 1, done = 0;; repetitions *= 2) {
    const double seconds = time_turn(contender, repetitions);
    spent += seconds;
    done += repetitions;
    if (seconds >= turn_seconds && (done >= WARM_UP_REPETITIONS || spent >= warm_up_seconds))
      return 1 + (long)((double)repetitions * turn_seconds / seconds);
  }
}

static int compare_doubles(const void *left, const void *right) {
  const double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static void print_result(const char *case_name, const char *contender, double seconds[TURNS]) {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank != 0)
    return;
  qsort(seconds, TURNS, sizeof *seconds, compare_doubles);
  const double median = seconds[TURNS / 2];
  printf("{\"case\": \"%s\", \"contender\": \"%s\", \"seconds\": %.4e, \"spread\": %.3f}\n",
         case_name, contender, median, (seconds[3 * TURNS / 4] - seconds[TURNS / 4]) / median);
  fflush(stdout);
}

void race(const char *case_name, int count, const struct contender contenders[]) {
  if (!case_is_wanted(case_name))
    return;
  long repetitions[count];
  double seconds[count][TURNS];
  for (int at = 0; at < count; at++)
    repetitions[at] = contender_is_wanted(contenders[at].name) ? warm_up(&contenders[at]) : 0;
  for (int turn = 0; turn < TURNS; turn++)
    for (int at = 0; at < count; at++)
      if (repetitions[at] > 0) {
        // The contender before has evicted this one's data.
        contenders[at].run(contenders[at].context, 1);
        seconds[at][turn] = time_turn(&contenders[at], repetitions[at]) / (double)repetitions[at];
      }
  for (int at = 0; at < count; at++)
    if (repetitions[at] > 0)
      print_result(case_name, contenders[at].name, seconds[at]);
}
