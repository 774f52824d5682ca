// The hand-written MPI twin of heat3d.c. A slab's faces are contiguous, so its messages are sent in
// place whatever their style.
#include "../twin/halo.h"
#include "../twin/twin.h"
#include "diffusion.h"

static int nx, ny;
static struct range slab; // in planes 1 to count
static int below, above;
static struct halo *shared_halo; // null for messages

static void send_faces(double planes[][ny][nx]) {
  MPI_Request requests[4];
  MPI_Status statuses[4];
  MPI_Irecv(planes[0], ny * nx, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Irecv(planes[slab.count + 1], ny * nx, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Isend(planes[1], ny * nx, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[2]);
  MPI_Isend(planes[slab.count], ny * nx, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[3]);
  MPI_Waitall(4, requests, statuses);
}

static void exchange(double planes[][ny][nx]) {
  begin_exchange();
  if (shared_halo)
    exchange_halo(shared_halo, (void *[]){planes});
  else
    send_faces(planes);
  end_exchange();
}

static struct halo *new_halo(enum halo_style style) {
  const struct tile tile = {.range = {slab, {0, 1}},
                            .neighbor = {{below, above}, {MPI_PROC_NULL, MPI_PROC_NULL}}};
  const struct halo_shape shape = {.cell_bytes = sizeof(double[ny][nx]),
                                   .stored = {slab.count + 2, 1},
                                   .first = {1, 0},
                                   .depth = {1, 0},
                                   .fields = 1,
                                   .alternating = true};
  return create_halo(&tile, &shape, style);
}

// Shifted so that a row's first inner point starts a cache line, if rows are whole lines.
static void *new_field(enum halo_style style) {
  const size_t shift = 7, points = (size_t)(slab.count + 2) * ny * nx;
  return (double *)allocate_halo_field(style, shift + points, sizeof(double)) + shift;
}

static void diffuse(struct range planes, double u[restrict][ny][nx],
                    double next[restrict][ny][nx]) {
#pragma omp parallel for
  for (int k = planes.first; k < planes.first + planes.count; k++)
    for (int j = 1; j < ny - 1; j++)
#pragma GCC ivdep
      for (int i = 1; i < nx - 1; i++)
        next[k][j][i] = DIFFUSED(u);
}

int main(int argc, char **argv) {
  start_twin("heat3d_mpi", &argc, &argv);
  const struct run run = read_box(argc, argv);
  if ((int64_t)run.nx * run.ny > INT32_MAX)
    fail("a plane of %d x %d points is too large for one message", run.nx, run.ny);
  nx = run.nx;
  ny = run.ny;
  int ranks;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  slab = block_range(run.nz, ranks, program_rank);
  below = slab.count > 0 && slab.first > 0 ? program_rank - 1 : MPI_PROC_NULL;
  above = slab.first + slab.count < run.nz ? program_rank + 1 : MPI_PROC_NULL;

  const enum halo_style style = chosen_halo_style();
  double (*u)[ny][nx] = new_field(style), (*next)[ny][nx] = new_field(style);
  if (uses_shared_window(style))
    shared_halo = new_halo(style);
#pragma omp parallel for
  for (int k = 1; k <= slab.count; k++)
    for (int j = 0; j < ny; j++)
      for (int i = 0; i < nx; i++)
        u[k][j][i] = next[k][j][i] = initial_temperature(slab.first + k - 1, j, i);

  const double start = start_timing();
  for (int step = 0; step < run.steps; step++) {
    exchange(u);
    diffuse(inside_the_boundary(slab, run.nz), u, next);
    void *old = u;
    u = next;
    next = old;
  }
  finish_timing(start);

  double sum = 0;
  uint64_t checksum = 0;
  for (int k = 1; k <= slab.count; k++)
    for (int j = 0; j < ny; j++)
      for (int i = 0; i < nx; i++) {
        sum += u[k][j][i];
        checksum += checksum_term(((uint64_t)(slab.first + k - 1) * ny + j) * nx + i, u[k][j][i]);
      }
  reduce_in_place(&sum, 1, MPI_DOUBLE, MPI_SUM);
  reduce_in_place(&checksum, 1, MPI_UINT64_T, MPI_SUM);
  say_result(run, sum, checksum);
  if (shared_halo)
    destroy_halo(shared_halo);
  MPI_Finalize();
  return 0;
}
