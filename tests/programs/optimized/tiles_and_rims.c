// One chain through functions and a loop of stages, in the style of C89: threads, a boundary, a
// strided downward loop, a sum, and a coefficient that is sent once.
// ranks: 1 3 4
// flags: -fxmp-optimize -fopenmp -ffp-contract=off -Wall -Wextra -Werror
// env: XMP_TILE=3 XMP_OVERLAP=on OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive
#include <math.h>
#include <stdio.h>

enum { NY = 41, NX = 23 };

#pragma xmp nodes p[*][*]
#pragma xmp template t[NY][NX]
#pragma xmp distribute t[block][block] onto p

static double u[NY][NX], v[NY][NX], c[NY][NX];
#pragma xmp align [j][i] with t[j][i] :: u, v, c
#pragma xmp shadow [2][2] :: u, v, c

static void smooth(double weight, double from[NY][NX], double to[NY][NX]) {
#pragma xmp align [j][i] with t[j][i], shadow [2][2] :: from, to
  int i, j;
  double corner;
#pragma xmp reflect (from) width(/periodic/2, /periodic/2)
#pragma xmp reflect (c)
#pragma xmp loop on t[j][i]
#pragma omp parallel for private(i, corner)
  for (j = 1; j < NY; j++)
    for (i = 0; i < NX; i++) {
      corner = from[j + 2][i - 1];
      to[j][i] = weight * (corner + from[j - 1][i] + from[j][i + 2]) + c[j - 1][i];
    }
#pragma xmp loop on t[0][i]
  for (i = 0; i < NX; i++)
    to[0][i] = to[1][i] / 3;
}

static double ru[NY][NX], rv[NY][NX], rc[NY][NX];

static void serial_smooth(double weight, double from[NY][NX], double to[NY][NX]) {
  for (int j = 1; j < NY; j++)
    for (int i = 0; i < NX; i++)
      to[j][i] = weight * (from[(j + 2) % NY][(i + NX - 1) % NX] + from[j - 1][i] +
                           from[j][(i + 2) % NX]) +
                 rc[j - 1][i];
  for (int i = 0; i < NX; i++)
    to[0][i] = to[1][i] / 3;
}

static double serial_step(void) {
  double sum = 0;
  for (int stage = 0; stage < 2; stage++) {
    serial_smooth(0.3, ru, rv);
    serial_smooth(0.2 + 0.1 * stage, rv, ru);
  }
  for (int j = 0; j < NY; j++)
    for (int i = 0; i < NX; i++) {
      sum += ru[j][i] * rv[j][i];
      ru[j][i] -= j % 2 == 0 ? 0.1 * rv[j][i] : 0;
    }
  return sum;
}

int main(void) {
  for (int j = 0; j < NY; j++)
    for (int i = 0; i < NX; i++)
      ru[j][i] = 1.0 / (1 + j * j + 3 * i), rc[j][i] = 0.01 * ((j + 7 * i) % 5);
#pragma xmp loop on t[j][i]
  for (int j = 0; j < NY; j++)
    for (int i = 0; i < NX; i++)
      u[j][i] = ru[j][i], c[j][i] = rc[j][i];

  int wrong = 0;
  for (int time = 0; time < 10; time++) {
    double sum = 0;
    for (int stage = 0; stage < 2; stage++) {
      smooth(0.3, u, v);
      smooth(0.2 + 0.1 * stage, v, u);
    }
#pragma xmp loop on t[j][i] reduction(+:sum)
    for (int j = 0; j < NY; j++)
      for (int i = 0; i < NX; i++)
        sum += u[j][i] * v[j][i];
#pragma xmp loop on t[j][i]
    for (int j = NY - 1; j >= 0; j -= 2)
      for (int i = 0; i < NX; i++)
        u[j][i] -= 0.1 * v[j][i];
    wrong += !(fabs(sum - serial_step()) < 1e-10);
  }

#pragma xmp loop on t[j][i] reduction(+:wrong)
  for (int j = 0; j < NY; j++)
    for (int i = 0; i < NX; i++)
      wrong += u[j][i] != ru[j][i];
  puts(wrong == 0 ? "PASS" : "FAIL");
  return wrong != 0;
}
