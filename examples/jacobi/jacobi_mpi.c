// The hand-written MPI twin of jacobi.c: the same sweep on the same blocks.
#include "../twin/halo.h"
#include "../twin/twin.h"
#include "plate.h"

static int nx, ny; // of the tile, whose points start at subscript 1

// A row is padded to whole cache lines, so that all rows are aligned alike.
#define COLUMNS ((nx + 2 + 7) / 8 * 8)

// Shifted so that subscript 2, where a sweep beside the boundary starts, starts a cache line.
static void *new_field(enum halo_style style) {
  return (double *)allocate_halo_field(style, ny + 3, sizeof(double[COLUMNS])) + 6;
}

static void sweep(struct range rows, struct range columns, double u[restrict][COLUMNS],
                  double next[restrict][COLUMNS]) {
#pragma omp parallel for
  for (int j = rows.first; j < rows.first + rows.count; j++)
#pragma GCC ivdep
    for (int i = columns.first; i < columns.first + columns.count; i++)
      next[j][i] = 0.25 * (u[j - 1][i] + u[j + 1][i] + u[j][i - 1] + u[j][i + 1]);
}

int main(int argc, char **argv) {
  start_twin("jacobi_mpi", &argc, &argv);
  const struct run run = read_plate(argc, argv);
  const struct tile tile = make_tile(run.ny, run.nx, false, block_range);
  const struct range rows = tile.range[AXIS_Y], columns = tile.range[AXIS_X];
  nx = columns.count;
  ny = rows.count;

  const enum halo_style style = chosen_halo_style();
  const struct halo_shape shape = {.cell_bytes = sizeof(double),
                                   .stored = {ny + 2, COLUMNS},
                                   .first = {1, 1},
                                   .depth = {1, 1},
                                   .fields = 1,
                                   .alternating = true};
  struct halo *halo = create_halo(&tile, &shape, style);
  double (*u)[COLUMNS] = new_field(style), (*next)[COLUMNS] = new_field(style);
#pragma omp parallel for
  for (int j = 1; j <= ny; j++)
    for (int i = 1; i <= nx; i++)
      u[j][i] = next[j][i] = initial_temperature(rows.first + j - 1, columns.first + i - 1);

  const double start = start_timing();
  for (int step = 0; step < run.steps; step++) {
    begin_exchange();
    exchange_halo(halo, (void *[]){u});
    end_exchange();
    sweep(inside_the_boundary(rows, run.ny), inside_the_boundary(columns, run.nx), u, next);
    void *old = u;
    u = next;
    next = old;
  }
  finish_timing(start);

  double sum = 0;
  uint64_t checksum = 0;
  for (int j = 1; j <= ny; j++)
    for (int i = 1; i <= nx; i++) {
      const uint64_t position = (uint64_t)(rows.first + j - 1) * run.nx + columns.first + i - 1;
      sum += u[j][i];
      checksum += checksum_term(position, u[j][i]);
    }
  reduce_in_place(&sum, 1, MPI_DOUBLE, MPI_SUM);
  reduce_in_place(&checksum, 1, MPI_UINT64_T, MPI_SUM);
  say_result(run, sum, checksum);
  destroy_halo(halo);
  MPI_Finalize();
  return 0;
}
