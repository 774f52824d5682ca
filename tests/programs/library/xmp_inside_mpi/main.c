// An MPI main starts XMP on some of its ranks, and passes its own block to an XMP function.
// ranks: 4
#include <stdio.h>
#include <xmp.h>

long weighted_sum(int n, long block[]);

int main(int argc, char **argv) {
  int rank, wrong = 0;
  MPI_Comm solvers;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split(MPI_COMM_WORLD, rank > 0 ? 0 : MPI_UNDEFINED, rank, &solvers);
  if (rank > 0) {
    long block[2] = {2 * rank - 2, 2 * rank - 1};
    xmp_init(solvers);
    wrong = xmp_all_num_nodes() != 3 || xmp_node_num() != rank || weighted_sum(6, block) != 55;
    xmp_finalize();
  }
  MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0)
    puts(wrong ? "FAIL" : "PASS");
  MPI_Finalize();
  return wrong;
}
