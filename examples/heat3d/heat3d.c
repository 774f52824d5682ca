// The heat equation in three dimensions, on slabs. Also serial C, and OpenMP C.
#include "../support/annotated.h"
#include "diffusion.h"

static int nx, ny, nz;

#pragma xmp nodes p[*]
#pragma xmp template t[:]
#pragma xmp distribute t[block] onto p

static void diffuse(double u[restrict nz][ny][nx], double next[restrict nz][ny][nx]) {
#pragma xmp align [k][*][*] with t[k], shadow [1][0][0] :: u, next
#pragma xmp reflect (u)
#pragma xmp loop on t[k]
#pragma omp parallel for
  for (int k = 1; k < nz - 1; k++)
    for (int j = 1; j < ny - 1; j++)
      for (int i = 1; i < nx - 1; i++)
        next[k][j][i] = DIFFUSED(u);
}

int main(int argc, char **argv) {
  start_program("heat3d", xmpc_node_num());
  if (explained_usage(argc, argv, usage))
    return 0;
  const struct run run = read_box(argc, argv);
  nx = run.nx;
  ny = run.ny;
  nz = run.nz;
#pragma xmp template_fix t[nz]

  double (*u)[ny][nx], (*next)[ny][nx];
#pragma xmp align [k][*][*] with t[k], shadow [1][0][0] :: u, next
  u = ALLOCATE(u, nz, ny, nx);
  next = ALLOCATE(next, nz, ny, nx);

#pragma xmp loop on t[k]
#pragma omp parallel for
  for (int k = 0; k < nz; k++)
    for (int j = 0; j < ny; j++)
      for (int i = 0; i < nx; i++)
        u[k][j][i] = next[k][j][i] = initial_temperature(k, j, i);

  const double start = start_timing();
  for (int step = 0; step < run.steps; step++) {
    diffuse(u, next);
    double (*old)[ny][nx] = u;
    u = next;
    next = old;
  }
  finish_timing(start);

  double sum = 0;
  uint64_t checksum = 0;
#pragma xmp loop on t[k] reduction(+:sum, checksum)
  for (int k = 0; k < nz; k++)
    for (int j = 0; j < ny; j++)
      for (int i = 0; i < nx; i++) {
        sum += u[k][j][i];
        checksum += checksum_term(((uint64_t)k * ny + j) * nx + i, u[k][j][i]);
      }
  say_result(run, sum, checksum);
  return 0;
}
