// A deep halo saves messages and changes no bit, over thin and empty blocks too. A loop that computes
// with a node's own number exchanges in every step.
// ranks: 2 6
// flags: -O2 -fxmp-auto-reflect -Wall -Wextra -Wshadow -Werror
// env: XMP_HALO_DEPTH=5 XMP_REFLECT_METHOD=pack XMP_COLLECTIVES=mpi
// never-with: -fxmp-check
#include <mpi.h>
#include <stdio.h>
#include <xmp.h>

enum { NY = 4, NX = 31, STEPS = 23 }; // on six nodes, the last two have no rows

#pragma xmp nodes p[*][2]
#pragma xmp template t[NY][NX]
#pragma xmp distribute t[block][block] onto p

static double source[NY][NX], a[NY][NX], b[NY][NX];
#pragma xmp align [j][i] with t[j][i] :: source, a, b

static double ssource[NY][NX], sa[NY][NX], sb[NY][NX], sone[NY][NX], sother[NY][NX];
static int sent;

int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm among,
              MPI_Request *request) {
  sent += count > 0;
  return PMPI_Isend(data, count, type, to, tag, among, request);
}

#define START(j, i) (((j) * 37 + (i) * 11) % 23)
#define AROUND(u) ((u[j - 1][i] + u[j + 1][i] + u[j][i - 1] + u[j][i + 1]) / 4.1)

int main(void) {
  double(*u)[NX], (*next)[NX], (*su)[NX] = sone, (*snext)[NX] = sother;
#pragma xmp align [j][i] with t[j][i] :: u, next
  u = xmp_malloc(xmp_desc_of(u), NY, NX);
  next = xmp_malloc(xmp_desc_of(next), NY, NX);
#pragma xmp loop on t[j][i]
  for (int j = 0; j < NY; j++)
    for (int i = 0; i < NX; i++)
      u[j][i] = next[j][i] = source[j][i] = a[j][i] = b[j][i] = START(j, i);
  for (int j = 0; j < NY; j++)
    for (int i = 0; i < NX; i++)
      su[j][i] = snext[j][i] = ssource[j][i] = sa[j][i] = sb[j][i] = START(j, i);

  double time = 0;
  sent = 0;
  for (int step = 0; step < STEPS; step++) {
#pragma xmp loop on t[j][i]
    for (int j = 1; j < NY - 1; j++)
      for (int i = 1; i < NX - 1; i++)
        next[j][i] = AROUND(u) + time * source[j][i];
#pragma xmp loop on t[0][i]
    for (int i = 0; i < NX; i++)
      next[0][i] = next[1][i] / 2;
    double(*old)[NX] = u;
    u = next;
    next = old;
    time += 0.125;
  }
  int wrong = xmp_num_nodes() == 2 && sent != (STEPS + 4) / 5 + 1; // one compares the scalars
  for (int step = 0; step < STEPS; step++) {
    for (int j = 1; j < NY - 1; j++)
      for (int i = 1; i < NX - 1; i++)
        snext[j][i] = AROUND(su) + step * 0.125 * ssource[j][i];
    for (int i = 0; i < NX; i++)
      snext[0][i] = snext[1][i] / 2;
    double(*old)[NX] = su;
    su = snext;
    snext = old;
  }

  const int column = xmpc_node_num() % 2;
  sent = 0;
  for (int step = 0; step < STEPS; step++) {
#pragma xmp loop on t[j][i]
    for (int j = 1; j < NY - 1; j++)
      for (int i = 1; i < NX - 1; i++)
        b[j][i] = AROUND(a) + column;
#pragma xmp loop on t[j][i]
    for (int j = 1; j < NY - 1; j++)
      for (int i = 1; i < NX - 1; i++)
        a[j][i] = b[j][i];
  }
  wrong += xmp_num_nodes() == 2 && sent < STEPS;
  for (int step = 0; step < STEPS; step++) {
    for (int j = 1; j < NY - 1; j++)
      for (int i = 1; i < NX - 1; i++)
        sb[j][i] = AROUND(sa) + (i > NX / 2);
    for (int j = 1; j < NY - 1; j++)
      for (int i = 1; i < NX - 1; i++)
        sa[j][i] = sb[j][i];
  }

#pragma xmp loop on t[j][i] reduction(+:wrong)
  for (int j = 0; j < NY; j++)
    for (int i = 0; i < NX; i++)
      wrong += u[j][i] != su[j][i] || next[j][i] != snext[j][i] || a[j][i] != sa[j][i];
#pragma xmp task on p[0][0]
  puts(wrong == 0 ? "PASS" : "FAIL");
  return wrong != 0;
}
