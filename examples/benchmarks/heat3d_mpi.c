// The hand-written MPI twin of heat3d.c, on static arrays. A slab's faces are contiguous, so they
// are sent in place.
#include "../support/range.h"
#include "../twin/twin.h"
#include "heat3d.h"

// Room for any number of ranks: planes 1 to count are owned, and the rest is never touched.
static double u[N + 2][N][N], v[N + 2][N][N];
static struct range slab;
static int below, above;

static void exchange(double planes[][N][N]) {
  MPI_Request requests[4];
  MPI_Status statuses[4];
  begin_exchange();
  MPI_Irecv(planes[0], N * N, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Irecv(planes[slab.count + 1], N * N, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Isend(planes[1], N * N, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[2]);
  MPI_Isend(planes[slab.count], N * N, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[3]);
  MPI_Waitall(4, requests, statuses);
  end_exchange();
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

  for (int i = 1; i <= slab.count; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++)
        u[i][j][k] = v[i][j][k] = initial_temperature(slab.first + i - 1, j, k);

  const double start = start_timing();
  for (int pair = 0; pair < pairs; pair++) {
    exchange(u);
    for (int i = first; i < end; i++)
      for (int j = 1; j < N - 1; j++)
        for (int k = 1; k < N - 1; k++)
          v[i][j][k] = DIFFUSED(u);

    exchange(v);
    for (int i = first; i < end; i++)
      for (int j = 1; j < N - 1; j++)
        for (int k = 1; k < N - 1; k++)
          u[i][j][k] = DIFFUSED(v);
  }
  finish_timing(start);

  uint64_t checksum = 0;
  for (int i = 1; i <= slab.count; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++)
        checksum += point_checksum(slab.first + i - 1, j, k, u[i][j][k]);
  reduce_in_place(&checksum, 1, MPI_UINT64_T, MPI_SUM);
  say("checksum: %016" PRIx64, checksum);
  MPI_Finalize();
  return 0;
}
