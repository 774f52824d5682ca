// Multigrid V-cycles: red-black smoothing, full weighting and bilinear interpolation. Plain C.
#include "poisson.h"

enum { SMOOTHING_SWEEPS = 2, COARSEST_SWEEPS = 100, MOST_LEVELS = 20 };

static const char usage[] =
    "usage: multigrid [NX NY STEPS]\n"
    "  NX NY  cells along each axis, which are halved while both are even (default 256 256)\n"
    "  STEPS  V-cycles (default 10)";

// f and the residual r are multiplied by the square of the level's spacing.
struct level {
  int nx, ny;
  void *u, *f, *r;
};

static void smooth(const struct level *level, int sweeps) {
  const int nx = level->nx, ny = level->ny;
  double (*restrict u)[nx + 1] = level->u, (*restrict f)[nx + 1] = level->f;
  for (int sweep = 0; sweep < sweeps; sweep++)
    for (int colour = 0; colour < 2; colour++)
      for (int j = 1; j < ny; j++)
        for (int i = 1 + (j + colour) % 2; i < nx; i += 2)
          u[j][i] = 0.25 * (f[j][i] + u[j - 1][i] + u[j + 1][i] + u[j][i - 1] + u[j][i + 1]);
}

static void find_residual(const struct level *level) {
  const int nx = level->nx, ny = level->ny;
  double (*restrict u)[nx + 1] = level->u, (*restrict f)[nx + 1] = level->f;
  double (*restrict r)[nx + 1] = level->r;
  for (int j = 1; j < ny; j++)
    for (int i = 1; i < nx; i++)
      r[j][i] = f[j][i] - minus_laplacian(nx, u, j, i);
}

// Poses the equation of the error on the coarse level, with zero as the first guess.
static void restrict_residual(const struct level *fine, const struct level *coarse) {
  const int nx = coarse->nx, ny = coarse->ny;
  double (*restrict r)[fine->nx + 1] = fine->r;
  double (*restrict u)[nx + 1] = coarse->u, (*restrict f)[nx + 1] = coarse->f;
  for (int j = 1; j < ny; j++)
    for (int i = 1; i < nx; i++) {
      const int y = 2 * j, x = 2 * i;
      u[j][i] = 0;
      f[j][i] = r[y][x] + 0.5 * (r[y - 1][x] + r[y + 1][x] + r[y][x - 1] + r[y][x + 1]) +
                0.25 * (r[y - 1][x - 1] + r[y - 1][x + 1] + r[y + 1][x - 1] + r[y + 1][x + 1]);
    }
}

// The error is zero on the boundary, so the fine boundary stays as it is.
static void add_correction(const struct level *coarse, const struct level *fine) {
  const int nx = coarse->nx, ny = coarse->ny;
  double (*restrict e)[nx + 1] = coarse->u, (*restrict u)[fine->nx + 1] = fine->u;
  for (int j = 0; j < ny; j++)
    for (int i = 0; i < nx; i++) {
      u[2 * j][2 * i] += e[j][i];
      u[2 * j][2 * i + 1] += 0.5 * (e[j][i] + e[j][i + 1]);
      u[2 * j + 1][2 * i] += 0.5 * (e[j][i] + e[j + 1][i]);
      u[2 * j + 1][2 * i + 1] += 0.25 * (e[j][i] + e[j][i + 1] + e[j + 1][i] + e[j + 1][i + 1]);
    }
}

static void v_cycle(const struct level levels[], int count) {
  if (count == 1) {
    smooth(&levels[0], COARSEST_SWEEPS);
    return;
  }
  smooth(&levels[0], SMOOTHING_SWEEPS);
  find_residual(&levels[0]);
  restrict_residual(&levels[0], &levels[1]);
  v_cycle(levels + 1, count - 1);
  add_correction(&levels[1], &levels[0]);
  smooth(&levels[0], SMOOTHING_SWEEPS);
}

int main(int argc, char **argv) {
  start_program("multigrid", 0);
  if (explained_usage(argc, argv, usage))
    return 0;
  const struct run run = read_run(argc, argv, (struct run){256, 256, 0, 10}, 2, usage);
  struct level levels[MOST_LEVELS];
  int count = 0;
  for (int nx = run.nx, ny = run.ny;; nx /= 2, ny /= 2) {
    levels[count++] = (struct level){nx, ny, new_grid(nx, ny), new_grid(nx, ny), new_grid(nx, ny)};
    if (nx % 2 != 0 || ny % 2 != 0 || nx == 2 || ny == 2)
      break;
  }
  // On all levels, so that no cycle pays for their pages.
  for (int l = 0; l < count; l++) {
    set_problem(levels[l].nx, levels[l].ny, levels[l].u, levels[l].f);
    find_residual(&levels[l]);
  }

  const double start = wall_seconds();
  for (int step = 0; step < run.steps; step++)
    v_cycle(levels, count);
  say_result(wall_seconds() - start, run.nx, run.ny, levels[0].u, levels[0].f);
  for (int l = 0; l < count; l++) {
    free(levels[l].u);
    free(levels[l].f);
    free(levels[l].r);
  }
  return 0;
}
