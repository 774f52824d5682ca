// The Lagrangian half of a step: the mesh moves with the gas, by a predictor and a corrector.
#pragma once

#include "mesh.h"

#define GAMMA 1.4
#define TINY 1e-16
#define NO_LIMIT 1e21

static void ideal_gas(FIELD(density), FIELD(energy), FIELD(pressure)) {
#pragma xmp align [j][i] with t[j][i], shadow [2][2] :: density, energy, pressure
#pragma xmp loop on t[j][i]
  KERNEL()
  for (int j = FIRST; j < y_end; j++)
    KERNEL_ROW()
    for (int i = FIRST; i < x_end; i++)
      pressure[j][i] = (GAMMA - 1) * density[j][i] * energy[j][i];
}

// The sums over the two vertices of a side of cell [j][i].
#define LEFT(f) (f[j][i] + f[j + 1][i])
#define RIGHT(f) (f[j][i + 1] + f[j + 1][i + 1])
#define BOTTOM(f) (f[j][i] + f[j][i + 1])
#define TOP(f) (f[j + 1][i] + f[j + 1][i + 1])

// Artificial viscosity, where the gas is compressed along the pressure gradient.
static void find_viscosity(FIELD(density), FIELD(pressure), FIELD(u), FIELD(v), FIELD(viscosity)) {
#pragma xmp align [j][i] with t[j][i], shadow [2][2] :: density, pressure, u, v, viscosity
  const double dx = mesh.dx, dy = mesh.dy, per_2dx = 0.5 / dx, per_2dy = 0.5 / dy;
#pragma xmp loop on t[j][i]
  KERNEL()
  for (int j = FIRST; j < y_end; j++)
    KERNEL_ROW()
    for (int i = FIRST; i < x_end; i++) {
      const double du = RIGHT(u) - LEFT(u), dv = TOP(v) - BOTTOM(v);
      const double expansion = dx * du + dy * dv; // multiplied, as in CloverLeaf
      const double shear = (TOP(u) - BOTTOM(u)) * per_2dy + (RIGHT(v) - LEFT(v)) * per_2dx;
      const double gx = (pressure[j][i + 1] - pressure[j][i - 1]) * per_2dx;
      const double gy = (pressure[j + 1][i] - pressure[j - 1][i]) * per_2dy;
      const double strain = (gx * gx * du * per_2dx + gy * gy * dv * per_2dy + shear * gx * gy) /
                            greater(gx * gx + gy * gy, TINY);
      const double ax = greater(fabs(gx), TINY), ay = greater(fabs(gy), TINY);
      const double reach = lesser(dx / ax, dy / ay);
      const double length2 = (ax * ax + ay * ay) * reach * reach;
      const double q = 2 * density[j][i] * length2 * strain * strain;
      viscosity[j][i] = strain > 0 || expansion >= 0 ? 0 : q;
    }
}

// The longest step that sound, flow and compression allow in this node's cells.
static double stable_step(FIELD(density), FIELD(pressure), FIELD(viscosity), FIELD(u), FIELD(v)) {
#pragma xmp align [j][i] with t[j][i], shadow [2][2] :: density, pressure, viscosity, u, v
  const double dx = mesh.dx, dy = mesh.dy, volume = mesh.volume;
  double signal2 = 0, flow = 0, compression = 0; // the greatest of each
#pragma xmp loop on t[j][i]
  KERNEL(reduction(max : signal2, flow, compression))
  for (int j = FIRST; j < y_end; j++)
    KERNEL_ROW(reduction(max : signal2, flow, compression))
    for (int i = FIRST; i < x_end; i++) {
      const double left = dy * LEFT(u), right = dy * RIGHT(u);
      const double bottom = dx * BOTTOM(v), top = dx * TOP(v);
      signal2 = greater(signal2, (GAMMA * pressure[j][i] + 2 * viscosity[j][i]) / density[j][i]);
      flow = greater(flow, greater(greater(fabs(left), fabs(right)), //
                                   greater(fabs(bottom), fabs(top))));
      compression = greater(compression, left - right + bottom - top);
    }
  const double rate = compression / (2 * volume);
  return lesser(lesser(0.7 * lesser(dx, dy) / greater(sqrt(signal2), TINY),
                       volume / greater(flow, TINY * volume)),
                rate > TINY ? 0.7 / rate : NO_LIMIT);
}

// Replaces the pressure by its value half a step later.
static void predict(double dt, FIELD(density), FIELD(energy), FIELD(viscosity), FIELD(u), FIELD(v),
                    FIELD(pressure)) {
#pragma xmp align [j][i] with t[j][i], shadow [2][2] :: density, energy, viscosity, u, v, pressure
  const double x_sweep = dt * mesh.dy / 4, y_sweep = dt * mesh.dx / 4, volume = mesh.volume;
#pragma xmp loop on t[j][i]
  KERNEL()
  for (int j = FIRST; j < y_end; j++)
    KERNEL_ROW()
    for (int i = FIRST; i < x_end; i++) {
      const double growth = x_sweep * (RIGHT(u) - LEFT(u)) + y_sweep * (TOP(v) - BOTTOM(v));
      const double mass = density[j][i] * volume;
      const double work = (pressure[j][i] + viscosity[j][i]) * growth;
      pressure[j][i] = (GAMMA - 1) * (energy[j][i] * mass - work) / (volume + growth);
    }
}

// Advances the velocity, and leaves the sum of the old and the new one in u_sum and v_sum.
static void accelerate(double dt, FIELD(density), FIELD(pressure), FIELD(viscosity), FIELD(u),
                       FIELD(v), FIELD(u_sum), FIELD(v_sum)) {
#pragma xmp align [j][i] with t[j][i], shadow [2][2] :: \
    density, pressure, viscosity, u, v, u_sum, v_sum
  const double dx = mesh.dx, dy = mesh.dy, volume = mesh.volume;
#pragma xmp loop on t[j][i] expand(0:1, 0:1)
  KERNEL()
  for (int j = FIRST; j <= y_end; j++)
    KERNEL_ROW()
    for (int i = FIRST; i <= x_end; i++) {
      const double ne = pressure[j][i] + viscosity[j][i];
      const double nw = pressure[j][i - 1] + viscosity[j][i - 1];
      const double se = pressure[j - 1][i] + viscosity[j - 1][i];
      const double sw = pressure[j - 1][i - 1] + viscosity[j - 1][i - 1];
      const double around =
          density[j][i] + density[j][i - 1] + density[j - 1][i] + density[j - 1][i - 1];
      const double push = 2 * dt / (volume * around);
      const double new_u = u[j][i] - push * dy * ((ne - nw) + (se - sw));
      const double new_v = v[j][i] - push * dx * ((ne - se) + (nw - sw));
      u_sum[j][i] = u[j][i] + new_u;
      v_sum[j][i] = v[j][i] + new_v;
      u[j][i] = new_u;
      v[j][i] = new_v;
    }
}

// The volume that the faces across one direction sweep in the whole step.
static void sweep_faces(double dt, struct direction along, FIELD(velocity_sum), FIELD(flux)) {
#pragma xmp align [j][i] with t[j][i], shadow [2][2] :: velocity_sum, flux
  const int dj = along.dj, di = along.di;
  const double sweep = dt * (di ? mesh.dy : mesh.dx) / 4;
#pragma xmp loop on t[j][i] expand(0:dj, 0:di)
  KERNEL()
  for (int j = FIRST; j < y_end + dj; j++)
    KERNEL_ROW()
    for (int i = FIRST; i < x_end + di; i++)
      flux[j][i] = sweep * (velocity_sum[j][i] + velocity_sum[j + di][i + dj]);
}

static void correct(FIELD(pressure), FIELD(viscosity), FIELD(x_flux), FIELD(y_flux), FIELD(density),
                    FIELD(energy)) {
#pragma xmp align [j][i] with t[j][i], shadow [2][2] :: \
    pressure, viscosity, x_flux, y_flux, density, energy
  const double volume = mesh.volume;
#pragma xmp loop on t[j][i]
  KERNEL()
  for (int j = FIRST; j < y_end; j++)
    KERNEL_ROW()
    for (int i = FIRST; i < x_end; i++) {
      const double growth = x_flux[j][i + 1] - x_flux[j][i] + y_flux[j + 1][i] - y_flux[j][i];
      const double mass = density[j][i] * volume;
      energy[j][i] -= (pressure[j][i] + viscosity[j][i]) * growth / mass;
      density[j][i] = mass / (volume + growth);
    }
}
