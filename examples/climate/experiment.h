// The experiment that the climate model runs: its command line, its initial state, and the exact
// solution that the result is held against. Works a column at a time and never communicates.
//
// One sound wave and one inertia-gravity wave cross the box obliquely. While they are small, each
// keeps its shape and moves at the speed that the linearised equations give it.
#pragma once

#include "../support/program.h"
#include "dynamics.h"

#include <inttypes.h>
#include <stdbool.h>

#define BOX_WIDTH 40e3   // m, along x and y
#define BOX_HEIGHT 10e3  // m
#define MEAN_DENSITY 1.2 // kg/m^3

struct experiment {
  int nx, ny, nz, steps;
  bool overlap;
  double amplitude; // of each wave's horizontal wind, m/s
  double dt;
  struct weights weights;
};

static const char usage[] =
    "usage: climate [NX NY NZ STEPS] [--async] [--amplitude M_PER_S]\n"
    "  NX NY NZ STEPS  cells along each axis, and time steps (default 64 64 32 100)\n"
    "  --async         compute the interior while the halo travels\n"
    "  --amplitude     the waves' wind (default 1e-5); the exact solution holds for small ones";

// Two thirds of the longest stable step. Fourth-order differences overstate no wave number by more
// than 1.372 / spacing, and the Runge-Kutta scheme is stable up to frequency * dt = 2.83.
static inline double stable_time_step(double dx, double dy, double dz) {
  const double wave_number = 1.372 * sqrt(1 / (dx * dx) + 1 / (dy * dy) + 1 / (dz * dz));
  return 2.0 / 3 * 2.83 / ((SOUND_SPEED + hypot(WIND_X, WIND_Y)) * wave_number);
}

static inline struct experiment read_experiment(int argc, char **argv) {
  struct experiment run = {.nx = 64, .ny = 64, .nz = 32, .steps = 100, .amplitude = 1e-5};
  const char *numbers[4];
  int count = 0;
  for (int at = 1; at < argc; at++) {
    if (strcmp(argv[at], "--async") == 0) {
      run.overlap = true;
    } else if (strcmp(argv[at], "--amplitude") == 0) {
      run.amplitude = parse_number("--amplitude", ++at < argc ? argv[at] : "", 1e-9, 50);
    } else if (strncmp(argv[at], "--", 2) == 0 || count == 4) {
      fail("unexpected argument '%s'\n%s", argv[at], usage);
    } else {
      numbers[count++] = argv[at];
    }
  }
  if (count == 4) {
    run.nx = parse_count("NX", numbers[0], 4, 1000000);
    run.ny = parse_count("NY", numbers[1], 4, 1000000);
    run.nz = parse_count("NZ", numbers[2], HALO, 100000);
    run.steps = parse_count("STEPS", numbers[3], 0, 1000000000);
  } else if (count != 0) {
    fail("expected the four numbers NX NY NZ STEPS, but got %d\n%s", count, usage);
  }
  const double dx = BOX_WIDTH / run.nx, dy = BOX_WIDTH / run.ny, dz = BOX_HEIGHT / run.nz;
  run.dt = stable_time_step(dx, dy, dz);
  run.weights = (struct weights){1 / (12 * dx), 1 / (12 * dy), 1 / (12 * dz)};
  return run;
}

// Departures from the steady state. Density and horizontal wind vary with height as a cosine, the
// others as a sine.
struct anomaly {
  double rho, u, v, w, b;
};

// Both waves at one column and time, before their vertical profiles are applied.
static inline struct anomaly waves_at(const struct experiment *run, int j, int i, double time) {
  const double k = 2 * M_PI / BOX_WIDTH, l = k, m = M_PI / BOX_HEIGHT;
  const double c2 = SOUND_SPEED * SOUND_SPEED, f2 = CORIOLIS * CORIOLIS;
  const double n2 = BUOYANCY_FREQUENCY * BUOYANCY_FREQUENCY, across2 = k * k + l * l;
  const double x = (i + 0.5) * BOX_WIDTH / run->nx - WIND_X * time;
  const double y = (j + 0.5) * BOX_WIDTH / run->ny - WIND_Y * time;

  // The squared frequencies solve 1 / c^2 = (k^2 + l^2) / (omega^2 - f^2) + m^2 / (omega^2 - N^2).
  const double sum = f2 + n2 + c2 * (across2 + m * m);
  const double product = f2 * n2 + c2 * (across2 * n2 + m * m * f2);
  const double sound = (sum + sqrt(sum * sum - 4 * product)) / 2;
  const double roots[] = {sound, product / sound};

  struct anomaly total = {0};
  for (int wave = 0; wave < 2; wave++) {
    const double omega = sqrt(roots[wave]), phase = k * x + l * y - omega * time;
    const double horizontal = run->amplitude / (omega * sqrt(across2));
    const double pressure = horizontal * (roots[wave] - f2);
    const double vertical = pressure * m / (roots[wave] - n2);
    total.rho += MEAN_DENSITY * pressure / c2 * cos(phase);
    total.u += horizontal * (omega * k * cos(phase) - CORIOLIS * l * sin(phase));
    total.v += horizontal * (omega * l * cos(phase) + CORIOLIS * k * sin(phase));
    total.w -= vertical * omega * sin(phase);
    total.b += vertical * n2 * cos(phase);
  }
  return total;
}

static inline struct anomaly at_level(struct anomaly waves, int level, int nz) {
  const double angle = M_PI * (level + 0.5) / nz, even = cos(angle), odd = sin(angle);
  return (struct anomaly){waves.rho * even, waves.u * even, waves.v * even, waves.w * odd,
                          waves.b * odd};
}

static inline void initialize_column(const struct experiment *run, int j, int i,
                                     struct column column) {
  const struct anomaly waves = waves_at(run, j, i, 0);
  for (int k = HALO; k < HALO + run->nz; k++) {
    const struct anomaly exact = at_level(waves, k - HALO, run->nz);
    column.rho[k] = MEAN_DENSITY + exact.rho;
    column.u[k] = WIND_X + exact.u;
    column.v[k] = WIND_Y + exact.v;
    column.w[k] = exact.w;
    column.b[k] = exact.b;
  }
  mirror_at_lids(column, run->nz);
}

// Kinetic, elastic and potential energy, but for a constant factor: a norm for all five fields.
static inline double wave_energy(struct anomaly a) {
  const double elastic = SOUND_SPEED * a.rho / MEAN_DENSITY, potential = a.b / BUOYANCY_FREQUENCY;
  return a.u * a.u + a.v * a.v + a.w * a.w + elastic * elastic + potential * potential;
}

enum { EXCESS_MASS, ERROR_ENERGY, EXACT_ENERGY, SUMS };

// Adds a column of the final state to the sums, and returns its share of the checksum.
static inline uint64_t assess_column(const struct experiment *run, int j, int i,
                                     struct column column, double sums[SUMS]) {
  const struct anomaly waves = waves_at(run, j, i, run->steps * run->dt);
  const double *const fields[] = {column.rho, column.u, column.v, column.w, column.b};
  uint64_t position = ((uint64_t)j * run->nx + i) * run->nz * 5, checksum = 0;
  for (int k = HALO; k < HALO + run->nz; k++) {
    const struct anomaly exact = at_level(waves, k - HALO, run->nz);
    const struct anomaly error = {column.rho[k] - MEAN_DENSITY - exact.rho,
                                  column.u[k] - WIND_X - exact.u, column.v[k] - WIND_Y - exact.v,
                                  column.w[k] - exact.w, column.b[k] - exact.b};
    sums[EXCESS_MASS] += column.rho[k] - MEAN_DENSITY; // the initial waves add none
    sums[ERROR_ENERGY] += wave_energy(error);
    sums[EXACT_ENERGY] += wave_energy(exact);
    for (int field = 0; field < 5; field++)
      checksum += checksum_term(position++, fields[field][k]);
  }
  return checksum;
}

static inline void say_experiment(const struct experiment *run) {
  say("%d x %d x %d cells, %d steps of %.4g s", run->nx, run->ny, run->nz, run->steps, run->dt);
}

// Speaks after each tenth of the run.
static inline void say_progress(const struct experiment *run, int step) {
  if (10LL * step / run->steps != 10LL * (step - 1) / run->steps)
    say("step %d of %d, t = %.1f s", step, run->steps, step * run->dt);
}

static inline void say_assessment(const struct experiment *run, const double sums[SUMS],
                                  uint64_t checksum) {
  if (!isfinite(sums[ERROR_ENERGY]))
    fail("the flow has become unstable; try a smaller --amplitude");
  const double mass = MEAN_DENSITY * run->nx * run->ny * run->nz;
  say("relative change of mass: %.3e", sums[EXCESS_MASS] / mass);
  say("relative error of the waves: %.6e", sqrt(sums[ERROR_ENERGY] / sums[EXACT_ENERGY]));
  say("checksum: %016" PRIx64, checksum);
}
