// The remap half of a step: the moved mesh is swept back onto the fixed one, along one direction at
// a time, with van Leer's limited slopes. Each kernel serves both directions.
#pragma once

#include "mesh.h"

// The element n steps along the sweep from [j][i], and the same one step back across it.
#define ALONG(f, n) f[j + (n) * dj][i + (n) * di]
#define BESIDE(f, n) f[j + (n) * dj - di][i + (n) * di - dj]

// Three values in the direction of the flow.
struct upwind {
  double up, donor, down;
};

// From four values in a row, for a flow between the middle two.
DEVICE_FUNCTION
static inline struct upwind choose(bool forward, double a, double b, double c, double d) {
  return (struct upwind){forward ? a : d, forward ? b : c, forward ? c : b};
}

#define UPWIND(forward, f, n)                                                                      \
  choose(forward, ALONG(f, n), ALONG(f, (n) + 1), ALONG(f, (n) + 2), ALONG(f, (n) + 3))

// The mean value that crosses, when the fraction `leaving` of the donor does.
DEVICE_FUNCTION
static inline double carried(struct upwind f, double courant, double leaving) {
  const double behind = f.donor - f.up, ahead = f.down - f.donor;
  const double smooth = ((1 + courant) * fabs(behind) + (2 - courant) * fabs(ahead)) * (1.0 / 6);
  const double slope = copysign(lesser(lesser(fabs(behind), fabs(ahead)), smooth), ahead);
  return f.donor + (1 - leaving) * (behind * ahead > 0 ? slope : 0);
}

// Each cell's volume before and after the sweep, ghosts included.
static void find_volumes(struct direction along, bool first_sweep, FIELD(flux), FIELD(cross_flux),
                         FIELD(before), FIELD(after)) {
#pragma xmp align [j][i] with t[j][i], shadow [2][2] :: flux, cross_flux, before, after
  const int dj = along.dj, di = along.di;
  const double volume = mesh.volume, unswept = first_sweep ? 1 : 0;
#pragma xmp loop on t[j][i] expand(2:1, 2:1)
  KERNEL()
  for (int j = FIRST - 2; j < y_end + 2; j++)
    KERNEL_ROW()
    for (int i = FIRST - 2; i < x_end + 2; i++) {
      after[j][i] = volume + unswept * (cross_flux[j + di][i + dj] - cross_flux[j][i]);
      before[j][i] = after[j][i] + (ALONG(flux, 1) - flux[j][i]);
    }
}

static void find_cell_fluxes(struct direction along, FIELD(flux), FIELD(before), FIELD(density),
                             FIELD(energy), FIELD(mass_flux), FIELD(energy_flux)) {
#pragma xmp align [j][i] with t[j][i], shadow [2][2] :: \
    flux, before, density, energy, mass_flux, energy_flux
  const int dj = along.dj, di = along.di;
#pragma xmp loop on t[j][i] expand(0:dj, 0:di)
  KERNEL()
  for (int j = FIRST; j < y_end + dj; j++)
    KERNEL_ROW()
    for (int i = FIRST; i < x_end + di; i++) {
      const bool forward = flux[j][i] > 0;
      const double behind = ALONG(before, -1), ahead = before[j][i];
      const double donor_volume = forward ? behind : ahead;
      const double courant = fabs(flux[j][i]) / donor_volume;
      const struct upwind rho = UPWIND(forward, density, -2);
      const double mass = flux[j][i] * carried(rho, courant, courant);
      const double leaving = fabs(mass) / (rho.donor * donor_volume);
      energy_flux[j][i] = mass * carried(UPWIND(forward, energy, -2), courant, leaving);
      mass_flux[j][i] = mass;
    }
}

static void advect_cells(struct direction along, FIELD(before), FIELD(after), FIELD(mass_flux),
                         FIELD(energy_flux), FIELD(density), FIELD(energy)) {
#pragma xmp align [j][i] with t[j][i], shadow [2][2] :: \
    before, after, mass_flux, energy_flux, density, energy
  const int dj = along.dj, di = along.di;
#pragma xmp loop on t[j][i]
  KERNEL()
  for (int j = FIRST; j < y_end; j++)
    KERNEL_ROW()
    for (int i = FIRST; i < x_end; i++) {
      const double mass = density[j][i] * before[j][i];
      const double new_mass = mass + mass_flux[j][i] - ALONG(mass_flux, 1);
      energy[j][i] = (energy[j][i] * mass + energy_flux[j][i] - ALONG(energy_flux, 1)) / new_mass;
      density[j][i] = new_mass / after[j][i];
    }
}

// The mass that moves from each vertex to the next, and each vertex's mass before and after.
static void find_vertex_masses(struct direction along, FIELD(mass_flux), FIELD(density),
                               FIELD(after), FIELD(transfer), FIELD(old_mass), FIELD(new_mass)) {
#pragma xmp align [j][i] with t[j][i], shadow [2][2] :: \
    mass_flux, density, after, transfer, old_mass, new_mass
  const int dj = along.dj, di = along.di;
#pragma xmp loop on t[j][i] expand(2 * dj:dj, 2 * di:di)
  KERNEL()
  for (int j = FIRST - 2 * dj; j <= y_end + dj; j++)
    KERNEL_ROW()
    for (int i = FIRST - 2 * di; i <= x_end + di; i++)
      transfer[j][i] =
          (BESIDE(mass_flux, 0) + mass_flux[j][i] + BESIDE(mass_flux, 1) + ALONG(mass_flux, 1)) / 4;

#pragma xmp loop on t[j][i] expand(dj, di)
  KERNEL()
  for (int j = FIRST - dj; j <= y_end + dj; j++)
    KERNEL_ROW()
    for (int i = FIRST - di; i <= x_end + di; i++) {
      const double below =
          density[j - 1][i - 1] * after[j - 1][i - 1] + density[j - 1][i] * after[j - 1][i];
      const double above = density[j][i - 1] * after[j][i - 1] + density[j][i] * after[j][i];
      new_mass[j][i] = (below + above) / 4;
      old_mass[j][i] = new_mass[j][i] - ALONG(transfer, -1) + transfer[j][i];
    }
}

static void advect_momentum(struct direction along, FIELD(transfer), FIELD(old_mass),
                            FIELD(new_mass), FIELD(u_flux), FIELD(v_flux), FIELD(u), FIELD(v)) {
#pragma xmp align [j][i] with t[j][i], shadow [2][2] :: \
    transfer, old_mass, new_mass, u_flux, v_flux, u, v
  const int dj = along.dj, di = along.di;
#pragma xmp loop on t[j][i] expand(dj:0, di:0)
  KERNEL()
  for (int j = FIRST - dj; j <= y_end; j++)
    KERNEL_ROW()
    for (int i = FIRST - di; i <= x_end; i++) {
      const bool forward = transfer[j][i] >= 0;
      const double behind = old_mass[j][i], ahead = ALONG(old_mass, 1);
      const double courant = fabs(transfer[j][i]) / (forward ? behind : ahead);
      u_flux[j][i] = transfer[j][i] * carried(UPWIND(forward, u, -1), courant, courant);
      v_flux[j][i] = transfer[j][i] * carried(UPWIND(forward, v, -1), courant, courant);
    }

#pragma xmp loop on t[j][i]
  KERNEL()
  for (int j = FIRST; j <= y_end; j++)
    KERNEL_ROW()
    for (int i = FIRST; i <= x_end; i++) {
      u[j][i] = (u[j][i] * old_mass[j][i] + ALONG(u_flux, -1) - u_flux[j][i]) / new_mass[j][i];
      v[j][i] = (v[j][i] * old_mass[j][i] + ALONG(v_flux, -1) - v_flux[j][i]) / new_mass[j][i];
    }
}
