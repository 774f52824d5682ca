// Shallow water in three nests a step, with no shadow and no reflect: build it with
// -fxmp-auto-reflect. Also serial C, and OpenMP C.
#include "../support/annotated.h"
#include "scheme.h"

static int nx, ny;

#define FIELD(name) double name[restrict ny][nx]
#define NORTH ((j + 1) % ny)
#define SOUTH ((j + ny - 1) % ny)
#define EAST ((i + 1) % nx)
#define WEST ((i + nx - 1) % nx)

#pragma xmp nodes grid[*][*]
#pragma xmp template t[:][:]
#pragma xmp distribute t[block][block] onto grid

static void *new_field(void) {
  double (*field)[nx];
#pragma xmp align field[j][i] with t[j][i]
  field = ALLOCATE(field, ny, nx);
  return field;
}

static struct state new_state(void) { return (struct state){new_field(), new_field(), new_field()}; }

static void start(struct run run, STATE(), STATE(_old)) {
#pragma xmp align [j][i] with t[j][i] :: u, v, p, u_old, v_old, p_old
#pragma xmp loop on t[j][i]
#pragma omp parallel for
  for (int j = 0; j < ny; j++)
    for (int i = 0; i < nx; i++)
      START_CELL(run, j, i)
}

static void find_fluxes(STATE(), FLUXES) {
#pragma xmp align [j][i] with t[j][i] :: u, v, p, cu, cv, z, h
#pragma xmp loop on t[j][i]
#pragma omp parallel for
  for (int j = 0; j < ny; j++)
    for (int i = 0; i < nx; i++)
      FIND_FLUXES
}

static void advance(double leap, STATE(_old), FLUXES, STATE(_new)) {
#pragma xmp align [j][i] with t[j][i] :: u_old, v_old, p_old, cu, cv, z, h, u_new, v_new, p_new
#pragma xmp loop on t[j][i]
#pragma omp parallel for
  for (int j = 0; j < ny; j++)
    for (int i = 0; i < nx; i++)
      ADVANCE(leap)
}

static void filter(double weight, STATE(), STATE(_new), STATE(_old)) {
#pragma xmp align [j][i] with t[j][i] :: u, v, p, u_new, v_new, p_new, u_old, v_old, p_old
#pragma xmp loop on t[j][i]
#pragma omp parallel for
  for (int j = 0; j < ny; j++)
    for (int i = 0; i < nx; i++)
      FILTER_CELL(weight)
}

static void assess(struct run run, STATE()) {
#pragma xmp align [j][i] with t[j][i] :: u, v, p
  double mass = 0, energy = 0;
  uint64_t checksum = 0;
#pragma xmp loop on t[j][i] reduction(+:mass, energy, checksum)
  for (int j = 0; j < ny; j++)
    for (int i = 0; i < nx; i++)
      ASSESS_CELL(run, j, i)
  say_result(run, mass, energy, checksum);
}

int main(int argc, char **argv) {
  start_program("shallow", xmpc_node_num());
  if (explained_usage(argc, argv, usage))
    return 0;
  const struct run run = read_basin(argc, argv);
  nx = run.nx;
  ny = run.ny;
#pragma xmp template_fix t[ny][nx]

  struct state old = new_state(), now = new_state(), new = new_state();
  const struct fluxes fluxes = {new_field(), new_field(), new_field(), new_field()};
  start(run, STATE_OF(now), STATE_OF(old));
  // Touches the other fields once, so that no step pays for their pages.
  find_fluxes(STATE_OF(now), FLUXES_OF(fluxes));
  advance(0, STATE_OF(old), FLUXES_OF(fluxes), STATE_OF(new));

  const double began = start_timing();
  for (int step = 0; step < run.steps; step++) {
    find_fluxes(STATE_OF(now), FLUXES_OF(fluxes));
    advance(leap_of(step), STATE_OF(old), FLUXES_OF(fluxes), STATE_OF(new));
    filter(filter_of(step), STATE_OF(now), STATE_OF(new), STATE_OF(old));
    const struct state spare = now;
    now = new;
    new = spare;
  }
  finish_timing(began);
  assess(run, STATE_OF(now));
  return 0;
}
