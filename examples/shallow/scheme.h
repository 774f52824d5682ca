// The shallow-water equations on a doubly periodic C grid, by Sadourny's scheme that conserves
// potential enstrophy. Steps are leapfrog, with Asselin's filter.
//
// Geopotential p and head h live in cells, wind u and flux cu on their left sides, v and cv on
// their lower sides, and potential vorticity z at their lower left corners.
//
// The XcalableMP program and its MPI twin share these kernels. Each defines FIELD(name), and the
// neighbours NORTH and SOUTH of j, and EAST and WEST of i.
#pragma once

#include "../support/run.h"

#define SPACING 1e5  // m
#define TIME_STEP 90 // s
#define FILTER 0.001
#define MEAN_GEOPOTENTIAL 5e4 // m^2/s^2
#define PEAK_WIND 10          // m/s

struct state {
  void *u, *v, *p;
};
struct fluxes {
  void *cu, *cv, *z, *h;
};

// As parameters, and as the arguments for them.
#define STATE(suffix) FIELD(u##suffix), FIELD(v##suffix), FIELD(p##suffix)
#define FLUXES FIELD(cu), FIELD(cv), FIELD(z), FIELD(h)
#define STATE_OF(state) (state).u, (state).v, (state).p
#define FLUXES_OF(fluxes) (fluxes).cu, (fluxes).cv, (fluxes).z, (fluxes).h

static const char usage[] = "usage: shallow [NX NY STEPS]\n"
                            "  NX NY STEPS  cells along each axis, and time steps (default 256 256 200)";

static inline struct run read_basin(int argc, char **argv) {
  return read_run(argc, argv, (struct run){.nx = 256, .ny = 256, .steps = 200}, 2, usage);
}

// Four vortices. The stream function lives at the corners, so the wind has no divergence.
static inline double stream(struct run run, int j, int i) {
  const double turn = 2 * acos(-1), cells = run.nx < run.ny ? run.nx : run.ny;
  return PEAK_WIND * SPACING * cells / turn * sin(turn * i / run.nx) * sin(turn * j / run.ny);
}

// At the cell whose number in the whole mesh is (y, x).
#define START_CELL(run, y, x)                                                                      \
  {                                                                                                \
    const double corner = stream(run, y, x);                                                       \
    u_old[j][i] = u[j][i] = (corner - stream(run, (y) + 1, x)) / SPACING;                          \
    v_old[j][i] = v[j][i] = (stream(run, y, (x) + 1) - corner) / SPACING;                          \
    p_old[j][i] = p[j][i] = MEAN_GEOPOTENTIAL;                                                     \
  }

#define FIND_FLUXES                                                                                \
  {                                                                                                \
    cu[j][i] = (p[j][i] + p[j][WEST]) / 2 * u[j][i];                                               \
    cv[j][i] = (p[j][i] + p[SOUTH][i]) / 2 * v[j][i];                                              \
    z[j][i] = 4 / SPACING * (v[j][i] - v[j][WEST] - u[j][i] + u[SOUTH][i]) /                       \
              (p[j][i] + p[j][WEST] + p[SOUTH][i] + p[SOUTH][WEST]);                               \
    h[j][i] = p[j][i] + (u[j][i] * u[j][i] + u[j][EAST] * u[j][EAST] + v[j][i] * v[j][i] +         \
                         v[NORTH][i] * v[NORTH][i]) / 4;                                           \
  }

// `leap` is the time from the old state to the new one.
#define ADVANCE(leap)                                                                              \
  {                                                                                                \
    const double turning = (leap) / 8, pushing = (leap) / SPACING;                                 \
    const double cv_around = cv[j][i] + cv[j][WEST] + cv[NORTH][i] + cv[NORTH][WEST];              \
    const double cu_around = cu[j][i] + cu[j][EAST] + cu[SOUTH][i] + cu[SOUTH][EAST];              \
    u_new[j][i] = u_old[j][i] + turning * (z[j][i] + z[NORTH][i]) * cv_around -                    \
                  pushing * (h[j][i] - h[j][WEST]);                                                \
    v_new[j][i] = v_old[j][i] - turning * (z[j][i] + z[j][EAST]) * cu_around -                     \
                  pushing * (h[j][i] - h[SOUTH][i]);                                               \
    p_new[j][i] = p_old[j][i] - pushing * (cu[j][EAST] - cu[j][i] + cv[NORTH][i] - cv[j][i]);      \
  }

#define FILTER_FIELD(f, weight) \
  f##_old[j][i] = f[j][i] + (weight) * (f##_new[j][i] - 2 * f[j][i] + f##_old[j][i]);
#define FILTER_CELL(weight) \
  { FILTER_FIELD(u, weight) FILTER_FIELD(v, weight) FILTER_FIELD(p, weight) }

// The first step has no earlier state to leap from.
static inline double leap_of(int step) { return step == 0 ? TIME_STEP : 2 * TIME_STEP; }
static inline double filter_of(int step) { return step == 0 ? 0 : FILTER; }

#define ASSESS_CELL(run, y, x)                                                                     \
  {                                                                                                \
    const uint64_t cell = 3 * ((uint64_t)(y) * (run).nx + (x));                                    \
    mass += p[j][i] - MEAN_GEOPOTENTIAL;                                                           \
    energy += (u[j][i] * u[j][i] + v[j][i] * v[j][i]) / 2;                                         \
    checksum += checksum_term(cell, u[j][i]) + checksum_term(cell + 1, v[j][i]) +                  \
                checksum_term(cell + 2, p[j][i]);                                                  \
  }

static inline void say_result(struct run run, double mass, double energy, uint64_t checksum) {
  const double cells = (double)run.nx * run.ny;
  say("relative change of mass: %.3e", mass / cells / MEAN_GEOPOTENTIAL);
  say("mean kinetic energy: %.9f", energy / cells);
  say_checksum(checksum);
}
