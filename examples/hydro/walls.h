// Reflecting walls. Each rule reads and writes only what the node at the wall owns, so the walls
// come before an exchange, which then carries their ghosts along the wall.
#pragma once

#include "mesh.h"

// On an axis of n cells, ghost m is sign * f(low - m) below and sign * f(2 n + high - m) above.
struct wall_rule {
  double sign;
  int low, high;
  int on_wall; // 1 if a value lies on the high wall itself
};

static const struct wall_rule in_cells = {1, -1, -1, 0};
static const struct wall_rule through_wall = {-1, 0, 0, 1};
static const struct wall_rule velocity_along_wall = {1, 0, 0, 1};
// One cell off a true mirror. It leaks a little mass, but CloverLeaf's answers depend on it.
static const struct wall_rule flux_along_wall = {1, 0, -2, 0};

static void fill_walls(FIELD(f), struct wall_rule y, struct wall_rule x, int depth) {
#pragma xmp align [j][i] with t[j][i], shadow [2][2] :: f
  if (mesh.bottom) {
#pragma xmp loop on t[j][i]
    SMALL_KERNEL(firstprivate(y))
    for (int j = FIRST - depth; j < FIRST; j++)
      for (int i = 0; i < COLUMNS; i++)
        f[j][i] = y.sign * f[2 * FIRST + y.low - j][i];
  }
  if (mesh.top) {
#pragma xmp loop on t[j][i]
    SMALL_KERNEL(firstprivate(y))
    for (int j = y_end + y.on_wall; j < y_end + y.on_wall + depth; j++)
      for (int i = 0; i < COLUMNS; i++)
        f[j][i] = y.sign * f[2 * y_end + y.high - j][i];
  }
  if (mesh.left) {
#pragma xmp loop on t[j][i]
    SMALL_KERNEL(firstprivate(x))
    for (int i = FIRST - depth; i < FIRST; i++)
      for (int j = 0; j < ROWS; j++)
        f[j][i] = x.sign * f[j][2 * FIRST + x.low - i];
  }
  if (mesh.right) {
#pragma xmp loop on t[j][i]
    SMALL_KERNEL(firstprivate(x))
    for (int i = x_end + x.on_wall; i < x_end + x.on_wall + depth; i++)
      for (int j = 0; j < ROWS; j++)
        f[j][i] = x.sign * f[j][2 * x_end + x.high - i];
  }
}

static void mirror_cells(void *field, int depth) { fill_walls(field, in_cells, in_cells, depth); }

static void mirror_velocity(void *u, void *v) {
  fill_walls(u, velocity_along_wall, through_wall, GHOSTS);
  fill_walls(v, through_wall, velocity_along_wall, GHOSTS);
}

static void mirror_flux(void *flux, struct direction along) {
  fill_walls(flux, along.dj ? through_wall : flux_along_wall,
             along.di ? through_wall : flux_along_wall, GHOSTS);
}
