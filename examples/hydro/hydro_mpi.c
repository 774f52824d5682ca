// The hand-written MPI twin of hydro.c: the same kernels on the same cells. As in CloverLeaf, both
// neighbours compute the vertices and faces on a cut, so the velocity needs fewer exchanges.
#include "../twin/halo.h"
#include "../twin/reducer.h"
#include "../twin/twin.h"
#include "simulation.h"

static struct halo *viscosity_halo, *acceleration_halo, *remap_halo;
static struct halo *momentum_halo[2][2]; // [along x][first sweep]
static struct reducer *reducer;

static void *new_field(void) {
  return allocate_halo_field(chosen_halo_style(), (size_t)ROWS * COLUMNS, sizeof(double));
}

static double least_of_all(double value) { return reduce_double(reducer, value, MPI_MIN); }

static void sum_over_all(int count, double sums[count]) {
  reduce_in_place(sums, count, MPI_DOUBLE, MPI_SUM);
}

static void exchange(struct halo *halo, void *const fields[]) {
  begin_exchange();
  exchange_halo(halo, fields);
  end_exchange();
}

static void exchange_velocity(FIELD(u), FIELD(v)) { (void)u, (void)v; }

static void exchange_for_viscosity(FIELD(pressure), FIELD(u), FIELD(v)) {
  (void)u, (void)v;
  exchange(viscosity_halo, (void *[]){pressure});
}

static void exchange_for_acceleration(FIELD(density), FIELD(pressure), FIELD(viscosity)) {
  exchange(acceleration_halo, (void *[]){density, pressure, viscosity});
}

static void exchange_for_remap(FIELD(density), FIELD(energy), FIELD(x_flux), FIELD(y_flux)) {
  exchange(remap_halo, (void *[]){density, energy, x_flux, y_flux});
}

static void exchange_for_momentum(struct direction along, bool first_sweep, FIELD(density),
                                  FIELD(energy), FIELD(u), FIELD(v), FIELD(mass_flux)) {
  exchange(momentum_halo[along.di][first_sweep], (void *[]){density, u, v, mass_flux, energy});
}

// `places` has a letter for each field: in cells, at vertices, or on x or y faces.
static struct halo *new_halo(const struct tile *tile, int depth, const char *places) {
  struct halo_shape shape = {.cell_bytes = sizeof(double),
                             .stored = {ROWS, COLUMNS},
                             .first = {FIRST, FIRST},
                             .depth = {depth, depth},
                             .corners = true,
                             .fields = (int)strlen(places)};
  for (int field = 0; field < shape.fields; field++) {
    shape.staggered[field][AXIS_Y] = places[field] == 'v' || places[field] == 'y';
    shape.staggered[field][AXIS_X] = places[field] == 'v' || places[field] == 'x';
  }
  return create_halo(tile, &shape, chosen_halo_style());
}

int main(int argc, char **argv) {
  start_twin("hydro_mpi", &argc, &argv);
  const struct deck *deck = load_deck(argc, argv);
  const struct tile tile = make_tile(deck->y_cells, deck->x_cells, false, share_of_cells);
  set_mesh(deck, tile.range[AXIS_Y], tile.range[AXIS_X]);
  struct halo *const halos[] = {viscosity_halo = new_halo(&tile, 1, "c"),
                                acceleration_halo = new_halo(&tile, 1, "ccc"),
                                remap_halo = new_halo(&tile, GHOSTS, "ccxy"),
                                momentum_halo[0][0] = new_halo(&tile, GHOSTS, "cvvy"),
                                momentum_halo[0][1] = new_halo(&tile, GHOSTS, "cvvyc"),
                                momentum_halo[1][0] = new_halo(&tile, GHOSTS, "cvvx"),
                                momentum_halo[1][1] = new_halo(&tile, GHOSTS, "cvvxc")};
  reducer = create_reducer(uses_shared_window(chosen_halo_style()));
  simulate(deck);
  for (size_t at = 0; at < sizeof halos / sizeof *halos; at++)
    destroy_halo(halos[at]);
  MPI_Finalize();
  return 0;
}
