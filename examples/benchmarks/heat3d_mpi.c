// The hand-written MPI twin of heat3d.c. A slab's faces are contiguous, so its messages are sent in
// place whatever their style.
#include "../twin/halo.h"
#include "../twin/twin.h"
#include "heat3d.h"

static struct range slab; // in planes 1 to count
static int below, above;
static struct halo *shared_halo; // null for messages

static void send_faces(double planes[][N][N]) {
  MPI_Request requests[4];
  MPI_Status statuses[4];
  MPI_Irecv(planes[0], N * N, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Irecv(planes[slab.count + 1], N * N, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Isend(planes[1], N * N, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[2]);
  MPI_Isend(planes[slab.count], N * N, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[3]);
  MPI_Waitall(4, requests, statuses);
}

static void exchange(double planes[][N][N]) {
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
  const struct halo_shape shape = {.cell_bytes = sizeof(double[N][N]),
                                   .stored = {slab.count + 2, 1},
                                   .first = {1, 0},
                                   .depth = {1, 0},
                                   .fields = 1,
                                   .alternating = true};
  return create_halo(&tile, &shape, style);
}

static void diffuse(int first, int end, double from[restrict][N][N], double to[restrict][N][N]) {
  for (int i = first; i < end; i++)
    for (int j = 1; j < N - 1; j++)
#pragma GCC ivdep
      for (int k = 1; k < N - 1; k++)
        to[i][j][k] = DIFFUSED(from);
}

int main(int argc, char **argv) {
  start_twin("heat3d_mpi", &argc, &argv);
  const int pairs = read_step_pairs(argc, argv);
  int ranks;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  slab = block_range(N, ranks, program_rank);
  below = slab.count > 0 && slab.first > 0 ? program_rank - 1 : MPI_PROC_NULL;
  above = slab.first + slab.count < N ? program_rank + 1 : MPI_PROC_NULL;
  const int first = slab.first == 0 ? 2 : 1;
  const int end = above == MPI_PROC_NULL ? slab.count : slab.count + 1;

  const enum halo_style style = chosen_halo_style();
  double(*u)[N][N] = allocate_halo_field(style, slab.count + 2, sizeof *u);
  double(*v)[N][N] = allocate_halo_field(style, slab.count + 2, sizeof *v);
  if (uses_shared_window(style))
    shared_halo = new_halo(style);
  for (int i = 1; i <= slab.count; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++)
        u[i][j][k] = v[i][j][k] = initial_temperature(slab.first + i - 1, j, k);

  const double start = start_timing();
  for (int pair = 0; pair < pairs; pair++) {
    exchange(u);
    diffuse(first, end, u, v);
    exchange(v);
    diffuse(first, end, v, u);
  }
  finish_timing(start);

  uint64_t checksum = 0;
  for (int i = 1; i <= slab.count; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++)
        checksum += point_checksum(slab.first + i - 1, j, k, u[i][j][k]);
  reduce_in_place(&checksum, 1, MPI_UINT64_T, MPI_SUM);
  say("checksum: %016" PRIx64, checksum);
  if (shared_halo)
    destroy_halo(shared_halo);
  MPI_Finalize();
  return 0;
}
