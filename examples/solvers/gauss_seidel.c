// Gauss and Seidel's iteration in lexicographic order: each point needs the new values of the
// points before it. Plain C.
#include "poisson.h"

static const char usage[] = "usage: gauss_seidel [NX NY STEPS]\n"
                            "  NX NY STEPS  cells along each axis, and sweeps (default 256 256 200)";

static void sweep(int nx, int ny, double u[restrict][nx + 1], double f[restrict][nx + 1]) {
  for (int j = 1; j < ny; j++)
    for (int i = 1; i < nx; i++) // the value just computed comes last, to shorten the wait for it
      u[j][i] = 0.25 * (f[j][i] + u[j - 1][i] + u[j + 1][i] + u[j][i + 1] + u[j][i - 1]);
}

int main(int argc, char **argv) {
  start_program("gauss_seidel", 0);
  if (explained_usage(argc, argv, usage))
    return 0;
  const struct run run = read_run(argc, argv, (struct run){256, 256, 0, 200}, 2, usage);
  const int nx = run.nx, ny = run.ny;
  double (*u)[nx + 1] = new_grid(nx, ny), (*f)[nx + 1] = new_grid(nx, ny);
  set_problem(nx, ny, u, f);

  const double start = wall_seconds();
  for (int step = 0; step < run.steps; step++)
    sweep(nx, ny, u, f);
  say_result(wall_seconds() - start, nx, ny, u, f);
  free(u);
  free(f);
  return 0;
}
