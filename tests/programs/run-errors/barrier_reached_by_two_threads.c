// The second node never arrives, so the first thread is still waiting when the other comes.
// flags: -fopenmp
// expect: run-error
// message: several threads run this directive at once
#include <unistd.h>
#include <xmp.h>

static void meet(void) {
#pragma xmp barrier // <- here
}

int main(void) {
  if (xmpc_node_num() > 0)
    pause();
  void (*volatile unseen)(void) = meet;
#pragma omp parallel num_threads(2)
  unseen();
  return 0;
}
