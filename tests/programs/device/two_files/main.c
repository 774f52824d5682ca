// Each file has its own copy of the runtime's kernel, and one does what the other has planned.
// ranks: 4
// flags: --cc=clang-19 -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu
// env: OMP_TARGET_OFFLOAD=MANDATORY OMP_NUM_THREADS=2
#include "field.h"

#include <stdio.h>

int main(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    u[i] = i;
#pragma omp target data map(to: u) map(from: w)
  {
#pragma xmp reflect_init (u) width(/periodic/1:0) acc
    shift();
#pragma xmp reflect (w) width(/periodic/1) acc
  }
  int wrong = 0;
#pragma xmp loop on t[i] reduction(+:wrong)
  for (int i = 0; i < N; i++)
    wrong += w[i + 1] != i;
#pragma xmp task on p[0]
  puts(wrong == 0 ? "PASS" : "FAIL");
  return wrong;
}
