// The sum of one double over all nodes, as a convergence test needs it in every step.
#include "../twin/host.h"
#include "../twin/reducer.h"
#include "race.h"

#include <xmp.h>

static const char case_name[] = "sum of one double";

static void by_directive(void *context, long repetitions) {
  (void)context;
  const double nodes = xmp_num_nodes();
  bool correct = true;
  for (long repetition = 0; repetition < repetitions; repetition++) {
    double sum = (double)repetition;
#pragma xmp reduction(+:sum)
    correct &= sum == nodes * (double)repetition;
  }
  require(correct, case_name, "xmp");
}

static void by_hand(void *reducer, long repetitions) {
  const double nodes = xmp_num_nodes();
  bool correct = true;
  for (long repetition = 0; repetition < repetitions; repetition++)
    correct &= reduce_double(reducer, (double)repetition, MPI_SUM) == nodes * (double)repetition;
  require(correct, case_name, "the twin");
}

int main(void) {
  const struct contender contenders[] = {{"xmp", by_directive, NULL},
                                         {"mpi", by_hand, create_reducer(false)},
                                         {"window", by_hand, create_reducer(true)}};
  race(case_name, all_on_one_host() ? 3 : 2, contenders);
  return 0;
}
