// The sum of one double over all nodes, as a convergence test needs it in every step.
#include "race.h"

#include <xmp.h>

static const char case_name[] = "sum of one double";

static void by_directive(void *context, long repetitions) {
  const double nodes = xmp_num_nodes();
  bool correct = true;
  for (long repetition = 0; repetition < repetitions; repetition++) {
    double sum = (double)repetition;
#pragma xmp reduction(+:sum)
    correct &= sum == nodes * (double)repetition;
  }
  require(correct, case_name, context);
}

static void by_allreduce(void *context, long repetitions) {
  const double nodes = xmp_num_nodes();
  bool correct = true;
  for (long repetition = 0; repetition < repetitions; repetition++) {
    double mine = (double)repetition, sum;
    MPI_Allreduce(&mine, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    correct &= sum == nodes * (double)repetition;
  }
  require(correct, case_name, context);
}

int main(void) {
  race(case_name, 2,
       (struct contender[]){{"xmp", by_directive, "xmp"}, {"mpi", by_allreduce, "mpi"}});
  return 0;
}
