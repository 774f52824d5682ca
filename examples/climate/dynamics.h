// The dynamical core: rotating, stratified, compressible flow in the Boussinesq approximation.
//
//   d(rho)/dt = -div(rho (u, v, w))
//   Du/Dt = -(c^2 / rho) d(rho)/dx + f (v - V)      Dw/Dt = -(c^2 / rho) d(rho)/dz + b
//   Dv/Dt = -(c^2 / rho) d(rho)/dy - f (u - U)      Db/Dt = -N^2 w
//
// for density rho, wind (u, v, w) and buoyancy b, under a geostrophic wind (U, V). The box is
// periodic in x and y and has rigid lids. Differences are centred and of fourth order; the first
// equation is in flux form, so mass is conserved to rounding.
//
// The XcalableMP program and its MPI twin share these kernels. Each defines FIELD(name), which
// declares an array [y][x][z], and NEIGHBOR(i, d, n), the subscript d cells away from i.
#pragma once

#include "../support/device.h"

enum { HALO = 2 }; // cells that a difference reaches; also the mirrored levels beyond each lid

#define SOUND_SPEED 340.0       // c, m/s
#define BUOYANCY_FREQUENCY 0.01 // N, 1/s
#define CORIOLIS 1e-4           // f, 1/s
#define WIND_X 20.0             // U, m/s
#define WIND_Y 10.0             // V, m/s

struct state {
  void *rho, *u, *v, *w, *b;
};

// A state as parameters, and as the arguments for them.
#define STATE(suffix)                                                                              \
  FIELD(rho##suffix), FIELD(u##suffix), FIELD(v##suffix), FIELD(w##suffix), FIELD(b##suffix)
#define FIELDS_OF(state) (state).rho, (state).u, (state).v, (state).w, (state).b

// Each Runge-Kutta stage sets output = states[0] + fraction * dt * tendency(input). The scheme is
// of fourth order for small waves and needs only three states.
enum { STAGES = 4, STATES = 3 };
static const double stage_fraction[STAGES] = {1.0 / 4, 1.0 / 3, 1.0 / 2, 1.0};
static const int stage_input[STAGES] = {0, 1, 2, 1};
static const int stage_output[STAGES] = {1, 2, 1, 2};

// Makes the last stage's output the start of the next step.
static inline void accept_step(struct state states[STATES]) {
  const struct state old = states[0];
  states[0] = states[stage_output[STAGES - 1]];
  states[stage_output[STAGES - 1]] = old;
}

struct weights {
  double x, y, z; // 1 / (12 * spacing)
};

// These stand in loops over j, i and k, with `weights` in scope.
#define VALUE(f, dj, di, dk) f[NEIGHBOR(j, dj, ny)][NEIGHBOR(i, di, nx)][k + (dk)]
#define MASS_FLUX(f, dj, di, dk) (VALUE(rho, dj, di, dk) * VALUE(f, dj, di, dk))
#define DIFFERENCE(term, f, dj, di, dk)                                                            \
  (8 * (term(f, dj, di, dk) - term(f, -(dj), -(di), -(dk))) -                                      \
   (term(f, 2 * (dj), 2 * (di), 2 * (dk)) - term(f, -2 * (dj), -2 * (di), -2 * (dk))))
#define DDX(term, f) (weights.x * DIFFERENCE(term, f, 0, 1, 0))
#define DDY(term, f) (weights.y * DIFFERENCE(term, f, 1, 0, 0))
#define DDZ(term, f) (weights.z * DIFFERENCE(term, f, 0, 0, 1))
#define ADVECTION(f)                                                                               \
  (u[j][i][k] * DDX(VALUE, f) + v[j][i][k] * DDY(VALUE, f) + w[j][i][k] * DDZ(VALUE, f))
#define ADVANCE(f, h, tendency) f##_next[j][i][k] = f##_start[j][i][k] + (h) * (tendency)

// One stage of length h at one cell.
#define ADVANCE_CELL(h)                                                                            \
  {                                                                                                \
    const double stiffness = SOUND_SPEED * SOUND_SPEED / rho[j][i][k];                             \
    ADVANCE(rho, h, -(DDX(MASS_FLUX, u) + DDY(MASS_FLUX, v) + DDZ(MASS_FLUX, w)));                 \
    ADVANCE(u, h, CORIOLIS * (v[j][i][k] - WIND_Y) - stiffness * DDX(VALUE, rho) - ADVECTION(u));  \
    ADVANCE(v, h, CORIOLIS * (WIND_X - u[j][i][k]) - stiffness * DDY(VALUE, rho) - ADVECTION(v));  \
    ADVANCE(w, h, b[j][i][k] - stiffness * DDZ(VALUE, rho) - ADVECTION(w));                        \
    ADVANCE(b, h, -BUOYANCY_FREQUENCY * BUOYANCY_FREQUENCY * w[j][i][k] - ADVECTION(b));           \
  }

// One column of each field, from its lowest mirrored level.
struct column {
  double *rho, *u, *v, *w, *b;
};

#define COLUMN(suffix)                                                                             \
  ((struct column){&rho##suffix[j][i][0], &u##suffix[j][i][0], &v##suffix[j][i][0],                \
                   &w##suffix[j][i][0], &b##suffix[j][i][0]})

DEVICE_FUNCTION
static inline void mirror_field(double *field, int nz, double sign) {
  for (int k = 0; k < HALO; k++) {
    field[HALO - 1 - k] = sign * field[HALO + k];
    field[HALO + nz + k] = sign * field[HALO + nz - 1 - k];
  }
}

// Nothing crosses a lid: beyond it lies the flow's mirror image.
DEVICE_FUNCTION
static inline void mirror_at_lids(struct column column, int nz) {
  mirror_field(column.rho, nz, 1);
  mirror_field(column.u, nz, 1);
  mirror_field(column.v, nz, 1);
  mirror_field(column.w, nz, -1);
  mirror_field(column.b, nz, -1);
}
