// A shot in a seismic survey: the acoustic wave equation, of eighth order in space and second in
// time, with a point source above a faster layer. Also serial C, and OpenMP C.
#include "../support/annotated.h"
#include "../support/run.h"

#define RADIUS 4
#define SPACING 10.0    // m
#define TIME_STEP 0.001 // s
#define FREQUENCY 15.0  // Hz, at the peak of the source's spectrum

static const char usage[] =
    "usage: acoustic [NX NY NZ STEPS]\n"
    "  NX NY NZ STEPS  points along each axis, and time steps (default 64 64 64 200)";

// Of the second derivative, by the distance from the centre.
static const float weight[RADIUS + 1] = {-205.0f / 72, 8.0f / 5, -1.0f / 5, 8.0f / 315, -1.0f / 560};

static int nx, ny, nz;

#define FIELD(name) float name[restrict nz][ny][nx]

#pragma xmp nodes p[*]
#pragma xmp template t[:]
#pragma xmp distribute t[block] onto p

static void *new_field(void) {
  float (*field)[ny][nx];
#pragma xmp align [k][*][*] with t[k], shadow [RADIUS][0][0] :: field
  field = ALLOCATE(field, nz, ny, nx);
  return field;
}

// The ground is never quite still. That also keeps subnormal numbers, which some processors are
// very slow on, from running ahead of the wave.
static void initialize(FIELD(courant_squared), FIELD(before), FIELD(now), FIELD(next)) {
#pragma xmp align [k][*][*] with t[k], shadow [RADIUS][0][0] :: courant_squared, before, now, next
#pragma xmp loop on t[k]
#pragma omp parallel for
  for (int k = 0; k < nz; k++)
    for (int j = 0; j < ny; j++)
      for (int i = 0; i < nx; i++) {
        const double speed = k < 2 * nz / 3 ? 1500 : 2500; // m/s
        const double courant = speed * TIME_STEP / SPACING;
        courant_squared[k][j][i] = courant * courant;
        before[k][j][i] = now[k][j][i] = next[k][j][i] = 1e-6 * (1 + (7 * k + 3 * j + i) % 16);
      }
}

// The outermost RADIUS layers are held fixed, so they reflect.
static void propagate(FIELD(courant_squared), FIELD(before), FIELD(now), FIELD(next)) {
#pragma xmp align [k][*][*] with t[k], shadow [RADIUS][0][0] :: courant_squared, before, now, next
#pragma xmp reflect (now)
#pragma xmp loop on t[k]
#pragma omp parallel for
  for (int k = RADIUS; k < nz - RADIUS; k++)
    for (int j = RADIUS; j < ny - RADIUS; j++)
#pragma omp simd
      for (int i = RADIUS; i < nx - RADIUS; i++) {
        float laplacian = 3 * weight[0] * now[k][j][i];
        for (int r = 1; r <= RADIUS; r++)
          laplacian += weight[r] * (now[k - r][j][i] + now[k + r][j][i] + now[k][j - r][i] +
                                    now[k][j + r][i] + now[k][j][i - r] + now[k][j][i + r]);
        next[k][j][i] = 2 * now[k][j][i] - before[k][j][i] + courant_squared[k][j][i] * laplacian;
      }
}

static double ricker_wavelet(double time) {
  const double phase = acos(-1) * (FREQUENCY * time - 1);
  return (1 - 2 * phase * phase) * exp(-phase * phase);
}

static void add_source(FIELD(pressure), float amplitude) {
#pragma xmp align [k][*][*] with t[k], shadow [RADIUS][0][0] :: pressure
#pragma xmp task on t[nz / 2]
  pressure[nz / 2][ny / 2][nx / 2] += amplitude;
}

static void assess(FIELD(pressure)) {
#pragma xmp align [k][*][*] with t[k], shadow [RADIUS][0][0] :: pressure
  double squares = 0;
  uint64_t checksum = 0;
#pragma xmp loop on t[k] reduction(+:squares, checksum)
  for (int k = 0; k < nz; k++)
    for (int j = 0; j < ny; j++)
      for (int i = 0; i < nx; i++) {
        squares += (double)pressure[k][j][i] * pressure[k][j][i];
        checksum += checksum_term(((uint64_t)k * ny + j) * nx + i, pressure[k][j][i]);
      }
  say("norm of the pressure: %.6e", sqrt(squares));
  say_checksum(checksum);
}

int main(int argc, char **argv) {
  start_program("acoustic", xmpc_node_num());
  if (explained_usage(argc, argv, usage))
    return 0;
  const struct run run = read_run(argc, argv, (struct run){64, 64, 64, 200}, 2 * RADIUS + 1, usage);
  nx = run.nx;
  ny = run.ny;
  nz = run.nz;
#pragma xmp template_fix t[nz]

  void *courant_squared = new_field();
  void *before = new_field(), *now = new_field(), *next = new_field();
  initialize(courant_squared, before, now, next);

  const double start = start_timing();
  for (int step = 0; step < run.steps; step++) {
    propagate(courant_squared, before, now, next);
    add_source(next, ricker_wavelet(step * TIME_STEP));
    void *spare = before;
    before = now;
    now = next;
    next = spare;
  }
  finish_timing(start);
  assess(now);
  return 0;
}
