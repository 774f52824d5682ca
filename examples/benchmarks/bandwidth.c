// The machine's memory bandwidth on all threads, by McCalpin's triad: the best of ten sweeps. As in
// STREAM, the reading of a line that is about to be overwritten is not counted.
#include "../support/program.h"
#include "../twin/memory.h"

int main(int argc, char **argv) {
  start_program("bandwidth", 0);
  if (argc != 2)
    fail("expected the MiB of the three arrays together");
  const size_t count = ((size_t)parse_count("MiB", argv[1], 1, 1 << 20) << 20) / 3 / sizeof(double);
  double *a = allocate_field(count, sizeof *a), *b = allocate_field(count, sizeof *b),
         *c = allocate_field(count, sizeof *c);
#pragma omp parallel for
  for (size_t i = 0; i < count; i++)
    a[i] = b[i] = c[i] = 1;

  double least = INFINITY;
  for (int sweep = 0; sweep < 10; sweep++) {
    const double start = wall_seconds();
#pragma omp parallel for simd
    for (size_t i = 0; i < count; i++)
      a[i] = b[i] + 3 * c[i];
    least = fmin(least, wall_seconds() - start);
  }
  if (a[0] != 4 || a[count - 1] != 4)
    fail("the triad's result is wrong");
  say("bytes a second: %.4e", 3 * sizeof(double) * count / least);
  return 0;
}
