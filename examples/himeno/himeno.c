// Himeno's benchmark in XcalableMP; also serial C. poisson.h has the kernel.
#include "../support/annotated.h"
#include "poisson.h"

#pragma xmp nodes grid[*][*]

int main(int argc, char **argv) {
  start_program("himeno", xmpc_node_num());
  if (explained_usage(argc, argv, usage))
    return 0;
  const struct problem problem = read_problem(argc, argv);
  const int ni = problem.ni, nj = problem.nj, nk = problem.nk;

#define DECLARATOR(name) (*name)[nj][nk]
#define NEW(name) name = ALLOCATE(name, ni, nj, nk)
  float DECLARATOR(p), DECLARATOR(next), FOR_EACH_COEFFICIENT(DECLARATOR);
#pragma xmp template t[ni][nj]
#pragma xmp distribute t[block][block] onto grid
#pragma xmp align [i][j][*] with t[i][j] :: p, next, COEFFICIENTS
#pragma xmp shadow [1][1][0] :: p, next
  NEW(p), NEW(next), FOR_EACH_COEFFICIENT(NEW);

#pragma xmp loop on t[i][j]
#pragma omp parallel for
  for (int i = 0; i < ni; i++)
    for (int j = 0; j < nj; j++)
      for (int k = 0; k < nk; k++)
        INITIALIZE_POINT(problem, i)

  const double start = start_timing();
  double gosa = 0;
  for (int iteration = 0; iteration < problem.iterations; iteration++) {
    begin_exchange();
#pragma xmp reflect (p)
    end_exchange();

    gosa = 0;
#pragma xmp loop on t[i][j] reduction(+:gosa)
#pragma omp parallel for reduction(+ : gosa)
    for (int i = 1; i < ni - 1; i++)
      for (int j = 1; j < nj - 1; j++)
#pragma omp simd reduction(+ : gosa)
        for (int k = 1; k < nk - 1; k++)
          RELAX_POINT(gosa)

    void *old = p;
    p = next;
    next = old;
  }
  const double seconds = finish_timing(start);

  uint64_t checksum = 0;
#pragma xmp loop on t[i][j] reduction(+:checksum)
  for (int i = 1; i < ni - 1; i++)
    for (int j = 1; j < nj - 1; j++)
      for (int k = 1; k < nk - 1; k++)
        checksum += point_checksum(&problem, i, j, k, p[i][j][k]);
  say_result(&problem, seconds, gosa, checksum);
  return 0;
}
