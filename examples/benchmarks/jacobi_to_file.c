// A serial Jacobi iteration on N x N points that touches its whole grid in the usual ways: calloc,
// a loop that initialises it, memcpy, and one fwrite.
#include "../support/program.h"

#include <errno.h>

int main(int argc, char **argv) {
  start_program("jacobi_to_file", 0);
  if (argc != 4)
    fail("expected N STEPS FILE");
  const size_t n = parse_count("N", argv[1], 3, 1000000);
  const int steps = parse_count("STEPS", argv[2], 0, 1000000000);
  double *u = allocate_rows(n, n * sizeof *u), *next = allocate_rows(n, n * sizeof *next);
  for (size_t j = 0; j < n; j++)
    for (size_t i = 0; i < n; i++)
      u[j * n + i] = j == 0 ? 100 : 10 + (7 * j + 3 * i) % 16;
  memcpy(next, u, n * n * sizeof *u);

  for (int step = 0; step < steps; step++) {
    for (size_t j = 1; j < n - 1; j++)
      for (size_t i = 1; i < n - 1; i++)
        next[j * n + i] =
            0.25 * (u[(j - 1) * n + i] + u[(j + 1) * n + i] + u[j * n + i - 1] + u[j * n + i + 1]);
    double *old = u;
    u = next;
    next = old;
  }

  FILE *file = fopen(argv[3], "wb");
  if (!file || fwrite(u, sizeof *u, n * n, file) != n * n || fclose(file) != 0)
    fail("cannot write %s: %s", argv[3], strerror(errno));
  free(u);
  free(next);
  return 0;
}
