// The problem that the three solvers share: Poisson's equation by five-point differences on
// NX x NY cells of side 1, with zero on the boundary. A grid has (NY + 1) x (NX + 1) points.
#pragma once

#include "../support/run.h"

static inline void *new_grid(int nx, int ny) { return allocate_rows(ny + 1, sizeof(double[nx + 1])); }

static inline void set_problem(int nx, int ny, double u[][nx + 1], double f[][nx + 1]) {
  for (int j = 1; j < ny; j++)
    for (int i = 1; i < nx; i++) {
      u[j][i] = 0;
      f[j][i] = 1 + (7 * j + 3 * i) % 16;
    }
}

static inline double minus_laplacian(int nx, double u[][nx + 1], int j, int i) {
  return 4 * u[j][i] - (u[j - 1][i] + u[j + 1][i] + u[j][i + 1] + u[j][i - 1]);
}

static inline void say_result(double seconds, int nx, int ny, double u[][nx + 1],
                              double f[][nx + 1]) {
  double sum = 0, residual_squared = 0, f_squared = 0;
  uint64_t checksum = 0;
  for (int j = 1; j < ny; j++)
    for (int i = 1; i < nx; i++) {
      const double residual = f[j][i] - minus_laplacian(nx, u, j, i);
      sum += u[j][i];
      residual_squared += residual * residual;
      f_squared += f[j][i] * f[j][i];
      checksum += checksum_term((uint64_t)j * nx + i, u[j][i]);
    }
  say("total seconds: %.6f", seconds);
  say("relative residual: %.3e", sqrt(residual_squared / f_squared));
  say("mean potential: %.9e", sum / nx / ny);
  say_checksum(checksum);
}
