// Jacobi's iteration for Laplace's equation: one five-point nest, and two pointers that are swapped.
// Also serial C, and OpenMP C.
#include "../support/annotated.h"
#include "plate.h"

#pragma xmp nodes p[*][*]

int main(int argc, char **argv) {
  start_program("jacobi", xmpc_node_num());
  if (explained_usage(argc, argv, usage))
    return 0;
  const struct run run = read_plate(argc, argv);
  const int nx = run.nx, ny = run.ny;

  double (*u)[nx], (*next)[nx];
#pragma xmp template t[ny][nx]
#pragma xmp distribute t[block][block] onto p
#pragma xmp align [j][i] with t[j][i] :: u, next
#pragma xmp shadow [1][1] :: u, next
  u = ALLOCATE(u, ny, nx);
  next = ALLOCATE(next, ny, nx);

#pragma xmp loop on t[j][i]
#pragma omp parallel for
  for (int j = 0; j < ny; j++)
    for (int i = 0; i < nx; i++)
      u[j][i] = next[j][i] = initial_temperature(j, i);

  const double start = start_timing();
  for (int step = 0; step < run.steps; step++) {
#pragma xmp reflect (u) orthogonal
#pragma xmp loop on t[j][i]
#pragma omp parallel for
    for (int j = 1; j < ny - 1; j++)
      for (int i = 1; i < nx - 1; i++)
        next[j][i] = 0.25 * (u[j - 1][i] + u[j + 1][i] + u[j][i - 1] + u[j][i + 1]);

    double (*old)[nx] = u;
    u = next;
    next = old;
  }
  finish_timing(start);

  double sum = 0;
  uint64_t checksum = 0;
#pragma xmp loop on t[j][i] reduction(+:sum, checksum)
  for (int j = 0; j < ny; j++)
    for (int i = 0; i < nx; i++) {
      sum += u[j][i];
      checksum += checksum_term((uint64_t)j * nx + i, u[j][i]);
    }
  say_result(run, sum, checksum);
  return 0;
}
