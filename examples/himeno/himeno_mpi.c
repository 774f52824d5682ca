// The hand-written MPI twin of himeno.c: the same kernel on the same blocks. A tile holds interior
// points only, and the fixed boundary lies in its outer layer, where other tiles have their halo.
#include "../twin/halo.h"
#include "../twin/reducer.h"
#include "../twin/twin.h"
#include "poisson.h"

static struct range interior_range(int extent, int parts, int part) {
  const struct range block = block_range(extent, parts, part);
  const int first = block.first > 1 ? block.first : 1;
  const int end = block.first + block.count < extent ? block.first + block.count : extent - 1;
  return (struct range){first, end > first ? end - first : 0};
}

int main(int argc, char **argv) {
  start_twin("himeno_mpi", &argc, &argv);
  const struct problem problem = read_problem(argc, argv);
  const struct tile tile = make_tile(problem.ni, problem.nj, false, interior_range);
  const int ni = tile.range[AXIS_Y].count + 2, nj = tile.range[AXIS_X].count + 2, nk = problem.nk;
  const int i_offset = tile.range[AXIS_Y].first - 1, j_offset = tile.range[AXIS_X].first - 1;

  const enum halo_style style = chosen_halo_style();
  const size_t points = (size_t)ni * nj * nk;
  float(*p)[nj][nk] = allocate_halo_field(style, points, sizeof(float));
  float(*next)[nj][nk] = allocate_halo_field(style, points, sizeof(float));
#define DEFINITION(name) (*name)[nj][nk] = allocate_field(points, sizeof(float))
  float FOR_EACH_COEFFICIENT(DEFINITION);
  const struct halo_shape shape = {.cell_bytes = sizeof(float[nk]),
                                   .stored = {ni, nj},
                                   .first = {1, 1},
                                   .depth = {1, 1},
                                   .corners = true,
                                   .fields = 1,
                                   .alternating = true};
  struct halo *halo = create_halo(&tile, &shape, style);
  struct reducer *reducer = create_reducer(uses_shared_window(style));

#pragma omp parallel for
  for (int i = 0; i < ni; i++)
    for (int j = 0; j < nj; j++)
      for (int k = 0; k < nk; k++)
        INITIALIZE_POINT(problem, i + i_offset)

  const double start = start_timing();
  double gosa = 0;
  for (int iteration = 0; iteration < problem.iterations; iteration++) {
    begin_exchange();
    exchange_halo(halo, (void *[]){p});
    end_exchange();

    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 1; i < ni - 1; i++)
      for (int j = 1; j < nj - 1; j++)
#pragma omp simd reduction(+ : sum)
        for (int k = 1; k < nk - 1; k++)
          RELAX_POINT(sum)
    gosa = reduce_double(reducer, sum, MPI_SUM);

    void *old = p;
    p = next;
    next = old;
  }
  const double seconds = finish_timing(start);

  uint64_t checksum = 0;
  for (int i = 1; i < ni - 1; i++)
    for (int j = 1; j < nj - 1; j++)
      for (int k = 1; k < nk - 1; k++)
        checksum += point_checksum(&problem, i + i_offset, j + j_offset, k, p[i][j][k]);
  reduce_in_place(&checksum, 1, MPI_UINT64_T, MPI_SUM);
  say_result(&problem, seconds, gosa, checksum);
  destroy_halo(halo);
  MPI_Finalize();
  return 0;
}
