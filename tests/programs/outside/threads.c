// OpenMP threads print, share a file, open files of their own and look at the clock.
// ranks: 3
// flags: -fxmp-parallelize -fopenmp
// env: OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive
// expect: serial
// compare: stderr
#include "check.h"
#include <omp.h>

int main(void) {
  FILE *shared = fopen("shared.txt", "w");
  long total = 0;
  double began = 0;
#pragma omp parallel reduction(+ : total)
  {
#pragma omp single
    began = omp_get_wtime();
#pragma omp for schedule(dynamic)
    for (int part = 0; part < 12; part++) {
      char name[32];
      snprintf(name, sizeof name, "part%d.txt", part);
      FILE *own = fopen(name, "w+");
      for (int i = 0; i < 1500; i++) {
        fprintf(own, "%d\n", part * i);
        fputs("the same line\n", shared);
      }
      rewind(own);
      for (int value; fscanf(own, "%d", &value) == 1;)
        total += value;
      fclose(own);
      printf("a part is done\n");
      fprintf(stderr, "a part took %s\n", omp_get_wtime() >= began ? "time" : "less than none");
    }
  }
  AGREE("%a", began);
  SHOW("%ld in %ld bytes", total, ftell(shared));
  TRY(fclose(shared));
  return 0;
}
