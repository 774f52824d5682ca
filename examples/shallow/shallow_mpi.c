// The hand-written MPI twin of shallow.c: the same kernels on the same blocks, one nest at a time.
#include "../twin/halo.h"
#include "../twin/twin.h"
#include "scheme.h"

static struct tile tile;
static int nx, ny; // of the tile, whose cells start at subscript 1
static struct halo *state_halo, *flux_halo;

#define FIELD(name) double name[restrict ny + 2][nx + 2]
#define NORTH (j + 1)
#define SOUTH (j - 1)
#define EAST (i + 1)
#define WEST (i - 1)
#define MESH_Y (tile.range[AXIS_Y].first + j - 1)
#define MESH_X (tile.range[AXIS_X].first + i - 1)

static void *new_field(void) {
  return allocate_halo_field(chosen_halo_style(), (size_t)(ny + 2) * (nx + 2), sizeof(double));
}

static struct state new_state(void) { return (struct state){new_field(), new_field(), new_field()}; }

static struct halo *new_halo(int fields) {
  const struct halo_shape shape = {.cell_bytes = sizeof(double),
                                   .stored = {ny + 2, nx + 2},
                                   .first = {1, 1},
                                   .depth = {1, 1},
                                   .corners = true,
                                   .fields = fields,
                                   .alternating = true};
  return create_halo(&tile, &shape, chosen_halo_style());
}

static void exchange(struct halo *halo, void *const fields[]) {
  begin_exchange();
  exchange_halo(halo, fields);
  end_exchange();
}

static void start(struct run run, STATE(), STATE(_old)) {
#pragma omp parallel for
  for (int j = 1; j <= ny; j++)
    for (int i = 1; i <= nx; i++)
      START_CELL(run, MESH_Y, MESH_X)
}

static void find_fluxes(STATE(), FLUXES) {
#pragma omp parallel for
  for (int j = 1; j <= ny; j++)
#pragma GCC ivdep
    for (int i = 1; i <= nx; i++)
      FIND_FLUXES
}

static void advance(double leap, STATE(_old), FLUXES, STATE(_new)) {
#pragma omp parallel for
  for (int j = 1; j <= ny; j++)
#pragma GCC ivdep
    for (int i = 1; i <= nx; i++)
      ADVANCE(leap)
}

static void filter(double weight, STATE(), STATE(_new), STATE(_old)) {
#pragma omp parallel for
  for (int j = 1; j <= ny; j++)
#pragma GCC ivdep
    for (int i = 1; i <= nx; i++)
      FILTER_CELL(weight)
}

static void predict(double leap, struct state old, struct state now, struct fluxes fluxes,
                    struct state new) {
  exchange(state_halo, (void *[]){STATE_OF(now)});
  find_fluxes(STATE_OF(now), FLUXES_OF(fluxes));
  exchange(flux_halo, (void *[]){FLUXES_OF(fluxes)});
  advance(leap, STATE_OF(old), FLUXES_OF(fluxes), STATE_OF(new));
}

static void assess(struct run run, STATE()) {
  double mass = 0, energy = 0;
  uint64_t checksum = 0;
  for (int j = 1; j <= ny; j++)
    for (int i = 1; i <= nx; i++)
      ASSESS_CELL(run, MESH_Y, MESH_X)
  reduce_in_place(&mass, 1, MPI_DOUBLE, MPI_SUM);
  reduce_in_place(&energy, 1, MPI_DOUBLE, MPI_SUM);
  reduce_in_place(&checksum, 1, MPI_UINT64_T, MPI_SUM);
  say_result(run, mass, energy, checksum);
}

int main(int argc, char **argv) {
  start_twin("shallow_mpi", &argc, &argv);
  const struct run run = read_basin(argc, argv);
  tile = make_tile(run.ny, run.nx, true, block_range);
  nx = tile.range[AXIS_X].count;
  ny = tile.range[AXIS_Y].count;
  state_halo = new_halo(3);
  flux_halo = new_halo(4);

  struct state old = new_state(), now = new_state(), new = new_state();
  const struct fluxes fluxes = {new_field(), new_field(), new_field(), new_field()};
  start(run, STATE_OF(now), STATE_OF(old));
  predict(0, old, now, fluxes, new); // so that no step pays for pages

  const double began = start_timing();
  for (int step = 0; step < run.steps; step++) {
    predict(leap_of(step), old, now, fluxes, new);
    filter(filter_of(step), STATE_OF(now), STATE_OF(new), STATE_OF(old));
    const struct state spare = now;
    now = new;
    new = spare;
  }
  finish_timing(began);
  assess(run, STATE_OF(now));
  destroy_halo(state_halo);
  destroy_halo(flux_halo);
  MPI_Finalize();
  return 0;
}
