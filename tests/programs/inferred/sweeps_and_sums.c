// Red-black sweeps in a parallel region, boundaries in a task and on a fixed row, a periodic
// boundary copied by hand, sums into neighbours, and a coefficient that never changes.
// ranks: 2 6
// flags: -fxmp-auto-reflect -fxmp-check -fopenmp -Wall -Wextra -Werror
// env: OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive
#include <stdio.h>

enum { NY = 9, NX = 8 };

#pragma xmp nodes p[*][2]
#pragma xmp template t[NY][NX]
#pragma xmp distribute t[block][block] onto p

static long u[NY][NX], weight[NY][NX], sum[NY][NX];
#pragma xmp align [j][i] with t[j][i] :: u, weight, sum

static long ru[NY][NX], rweight[NY][NX], rsum[NY][NX];

#define RELAX(u, weight)                                                                           \
  u[j][i] = (weight[j - 1][i] * u[j - 1][i] + u[j + 1][i] + u[j][i - 1] + u[j][i + 1]) % 1013
#define DEPOSIT(sum, u) sum[(j + 1) % NY][i - 1] += u[j][i], sum[j][i] += 2 * u[j][i]

static void step(void) {
#pragma omp parallel
  for (int colour = 0; colour < 2; colour++) {
#pragma xmp loop on t[j][i]
#pragma omp for
    for (int j = 1; j < NY - 1; j++)
      for (int i = 1 + (j + colour) % 2; i < NX - 1; i += 2)
        RELAX(u, weight);
  }
#pragma xmp loop on t[0][i]
  for (int i = 0; i < NX; i++)
    u[0][i] = u[NY - 2][i];
#pragma xmp loop on t[j][0]
  for (int j = 0; j < NY; j++)
    u[j][0] = u[j][1];
#pragma xmp task on t[2][3]
  u[2][3] += u[3][4];
  for (int twice = 0; twice < 2; twice++) {
#pragma xmp loop on t[j][i]
    for (int j = 0; j < NY; j++)
      for (int i = 1; i < NX; i++)
        DEPOSIT(sum, u);
  }
#pragma xmp reduce_shadow (sum) width(/periodic/0:1, 1:0)
#pragma xmp array on t[0:NY][1:NX - 1]
  u[:][1:NX - 1] += sum[:][0:NX - 1];
}

static void serial_step(void) {
  for (int colour = 0; colour < 2; colour++)
    for (int j = 1; j < NY - 1; j++)
      for (int i = 1 + (j + colour) % 2; i < NX - 1; i += 2)
        RELAX(ru, rweight);
  for (int i = 0; i < NX; i++)
    ru[0][i] = ru[NY - 2][i];
  for (int j = 0; j < NY; j++)
    ru[j][0] = ru[j][1];
  ru[2][3] += ru[3][4];
  for (int twice = 0; twice < 2; twice++)
    for (int j = 0; j < NY; j++)
      for (int i = 1; i < NX; i++)
        DEPOSIT(rsum, ru);
  for (int j = 0; j < NY; j++)
    for (int i = 1; i < NX; i++)
      ru[j][i] += rsum[j][i - 1];
}

int main(void) {
  for (int j = 0; j < NY; j++)
    for (int i = 0; i < NX; i++)
      ru[j][i] = 5 * j * j + i, rweight[j][i] = 1 + (3 * j + i) % 4, rsum[j][i] = j;
#pragma xmp loop on t[j][i]
  for (int j = 0; j < NY; j++)
    for (int i = 0; i < NX; i++)
      u[j][i] = ru[j][i], weight[j][i] = rweight[j][i], sum[j][i] = rsum[j][i];

  for (int time = 0; time < 9; time++) {
    step();
    serial_step();
  }

  int wrong = 0;
#pragma xmp loop on t[j][i] reduction(+:wrong)
  for (int j = 0; j < NY; j++)
    for (int i = 0; i < NX; i++)
      wrong += u[j][i] != ru[j][i] || sum[j][i] != rsum[j][i];
  puts(wrong == 0 ? "PASS" : "FAIL");
  return wrong != 0;
}
