// An XMP main makes its own MPI calls, on the world and on the communicators of tasks.
// ranks: 4
#include <stdio.h>
#include <xmp.h>

#pragma xmp nodes p[2][2]

int main(int argc, char **argv) {
  int wrong = 0, rank = -1, row = -1;
  MPI_Request wildcard;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  wrong += rank != xmpc_node_num();

  // None of the runtime's messages may match this.
  MPI_Irecv(&row, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, xmp_get_mpi_comm(), &wildcard);
  int count = 1;
#pragma xmp reduction(+:count) async(-1)
  while (!xmp_test_async(-1))
    continue;
  xmp_barrier();
  int mine = rank / 2;
  MPI_Send(&mine, 1, MPI_INT, rank, 0, xmp_get_mpi_comm());
  MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
  wrong += count != 4 || row != rank / 2;

  for (int repeat = 0; repeat < 300; repeat++) {
#pragma xmp task on p[*][:]
    {
      int sum = 0;
      MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, xmp_get_mpi_comm());
      wrong += sum != 4 * row + 1;
    }
  }
#pragma xmp reduction(+:wrong)
  MPI_Finalize();
#pragma xmp task on p[0][0]
  puts(wrong ? "FAIL" : "PASS");
  return wrong;
}
