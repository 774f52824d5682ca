// The hand-written MPI twin of climate.c: the same kernels on the same blocks.
#include "../twin/halo.h"
#include "../twin/twin.h"
#include "experiment.h"

static struct tile tile;
static int nx, ny, nz; // of the tile, whose cells start at subscript HALO

#define FIELD(name) double name[restrict ny + 2 * HALO][nx + 2 * HALO][nz + 2 * HALO]
#define NEIGHBOR(i, d, n) ((i) + (d))

static int global_index(enum axis axis, int local) { return tile.range[axis].first + local - HALO; }

static void *new_field(void) {
  return allocate_halo_field(chosen_halo_style(), (size_t)(ny + 2 * HALO) * (nx + 2 * HALO),
                             sizeof(double[nz + 2 * HALO]));
}

static struct halo *new_halo(void) {
  const struct halo_shape shape = {.cell_bytes = sizeof(double[nz + 2 * HALO]),
                                   .stored = {ny + 2 * HALO, nx + 2 * HALO},
                                   .first = {HALO, HALO},
                                   .depth = {HALO, HALO},
                                   .fields = 5,
                                   .alternating = true};
  return create_halo(&tile, &shape, chosen_halo_style());
}

static void initialize(const struct experiment *run, STATE()) {
#pragma omp parallel for
  for (int j = HALO; j < HALO + ny; j++)
    for (int i = HALO; i < HALO + nx; i++)
      initialize_column(run, global_index(AXIS_Y, j), global_index(AXIS_X, i), COLUMN());
}

static void stage(struct weights weights, double h, STATE(_start), STATE(), STATE(_next)) {
#pragma omp parallel for firstprivate(weights)
  for (int j = HALO; j < HALO + ny; j++)
    for (int i = HALO; i < HALO + nx; i++) {
#pragma GCC ivdep
      for (int k = HALO; k < HALO + nz; k++)
        ADVANCE_CELL(h)
      mirror_at_lids(COLUMN(_next), nz);
    }
}

static void assess(const struct experiment *run, STATE()) {
  double sums[SUMS] = {0};
  uint64_t checksum = 0;
  for (int j = HALO; j < HALO + ny; j++)
    for (int i = HALO; i < HALO + nx; i++)
      checksum +=
          assess_column(run, global_index(AXIS_Y, j), global_index(AXIS_X, i), COLUMN(), sums);
  reduce_in_place(sums, SUMS, MPI_DOUBLE, MPI_SUM);
  reduce_in_place(&checksum, 1, MPI_UINT64_T, MPI_SUM);
  say_assessment(run, sums, checksum);
}

static void take_step(const struct experiment *run, struct halo *halo,
                      struct state states[STATES]) {
  for (int s = 0; s < STAGES; s++) {
    const struct state input = states[stage_input[s]];
    begin_exchange();
    exchange_halo(halo, (void *[]){FIELDS_OF(input)});
    end_exchange();
    stage(run->weights, stage_fraction[s] * run->dt, FIELDS_OF(states[0]), FIELDS_OF(input),
          FIELDS_OF(states[stage_output[s]]));
  }
  accept_step(states);
}

int main(int argc, char **argv) {
  start_twin("climate_mpi", &argc, &argv);
  const struct experiment run = read_experiment(argc, argv);
  if (run.overlap)
    fail("--async is an option of the XcalableMP program only");
  say_experiment(&run);
  tile = make_tile(run.ny, run.nx, true, block_range);
  nx = tile.range[AXIS_X].count;
  ny = tile.range[AXIS_Y].count;
  nz = run.nz;

  struct state states[STATES];
  for (int s = 0; s < STATES; s++) {
    states[s] = (struct state){new_field(), new_field(), new_field(), new_field(), new_field()};
    initialize(&run, FIELDS_OF(states[s]));
  }
  struct halo *halo = new_halo();

  const double start = start_timing();
  for (int step = 1; step <= run.steps; step++) {
    take_step(&run, halo, states);
    say_progress(&run, step);
  }
  finish_timing(start);
  assess(&run, FIELDS_OF(states[0]));
  destroy_halo(halo);
  MPI_Finalize();
  return 0;
}
