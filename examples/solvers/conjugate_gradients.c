// Conjugate gradients with no matrix and no preconditioner, and a test of convergence in every
// iteration. Plain C.
#include "poisson.h"

#define TOLERANCE 1e-12 // of the residual's norm, relative to the first

static const char usage[] =
    "usage: conjugate_gradients [NX NY STEPS]\n"
    "  NX NY STEPS  cells along each axis, and the most iterations (default 256 256 200)";

#define GRID(name) double name[restrict][nx + 1]

// Returns the residual's squared norm.
static double begin(int nx, int ny, GRID(u), GRID(f), GRID(r), GRID(p), GRID(q)) {
  double r_squared = 0;
  for (int j = 1; j < ny; j++)
    for (int i = 1; i < nx; i++) {
      q[j][i] = minus_laplacian(nx, u, j, i);
      p[j][i] = r[j][i] = f[j][i] - q[j][i];
      r_squared += r[j][i] * r[j][i];
    }
  return r_squared;
}

// r is the residual, p the direction of search, and q the operator applied to p. Returns the new
// squared norm of r.
static double iterate(int nx, int ny, double r_squared, GRID(u), GRID(r), GRID(p), GRID(q)) {
  double p_dot_q = 0;
  for (int j = 1; j < ny; j++)
    for (int i = 1; i < nx; i++) {
      q[j][i] = minus_laplacian(nx, p, j, i);
      p_dot_q += p[j][i] * q[j][i];
    }

  const double alpha = r_squared / p_dot_q;
  double new_r_squared = 0;
  for (int j = 1; j < ny; j++)
    for (int i = 1; i < nx; i++) {
      r[j][i] -= alpha * q[j][i];
      new_r_squared += r[j][i] * r[j][i];
    }

  const double beta = new_r_squared / r_squared;
  for (int j = 1; j < ny; j++)
    for (int i = 1; i < nx; i++) {
      u[j][i] += alpha * p[j][i];
      p[j][i] = r[j][i] + beta * p[j][i];
    }
  return new_r_squared;
}

int main(int argc, char **argv) {
  start_program("conjugate_gradients", 0);
  if (explained_usage(argc, argv, usage))
    return 0;
  const struct run run = read_run(argc, argv, (struct run){256, 256, 0, 200}, 2, usage);
  const int nx = run.nx, ny = run.ny;
  double (*u)[nx + 1] = new_grid(nx, ny), (*f)[nx + 1] = new_grid(nx, ny);
  double (*r)[nx + 1] = new_grid(nx, ny), (*p)[nx + 1] = new_grid(nx, ny);
  double (*q)[nx + 1] = new_grid(nx, ny);
  set_problem(nx, ny, u, f);
  double r_squared = begin(nx, ny, u, f, r, p, q);
  const double goal = TOLERANCE * TOLERANCE * r_squared;

  const double start = wall_seconds();
  int step = 0;
  for (; step < run.steps && r_squared > goal; step++)
    r_squared = iterate(nx, ny, r_squared, u, r, p, q);
  say_result(wall_seconds() - start, nx, ny, u, f);
  say("iterations: %d", step);
  free(u);
  free(f);
  free(r);
  free(p);
  free(q);
  return 0;
}
