// Sweeps across two distributed axes, in each direction, with corners, and through a cube.
// ranks: 2 6
// flags: -O2 -fxmp-auto-reflect -fxmp-sums=exact -Wall -Wextra -Wshadow -Werror
#include <stdio.h>

enum { NY = 4, NX = 61, NZ = 19, SWEEPS = 14 }; // on six nodes, the last two have no rows

#pragma xmp nodes p[*][2]
#pragma xmp template t[NY][NX]
#pragma xmp distribute t[block][block] onto p

static double u[NY][NX], cube[NY][NX][NZ];
#pragma xmp align u[j][i] with t[j][i]
#pragma xmp align cube[j][i][*] with t[j][i]

static double su[NY][NX], scube[NY][NX][NZ];

#define START(j, i, k) (((j) * 37 + (i) * 11 + (k) * 5) % 23)
#define STAR(u) u[j][i] = (u[j - 1][i] + u[j + 1][i] + u[j][i - 1] + u[j][i + 1]) / 3.9
#define SLANTED(u) u[j][i] = (u[j - 1][i + 1] + u[j][i] + u[j - 1][i]) / 2.9
#define LINE(u) u[j][i] -= u[j][i - 2] / 3
#define SOLID(c)                                                                                   \
  c[j][i][k] = (c[j - 1][i][k] + c[j][i - 1][k] + c[j][i][k - 1] + c[j][i + 1][k]) / 3.9

int main(void) {
  for (int j = 0; j < NY; j++)
    for (int i = 0; i < NX; i++)
      for (int k = 0; k < NZ; k++)
        su[j][i] = scube[j][i][k] = START(j, i, k);
#pragma xmp loop on t[j][i]
  for (int j = 0; j < NY; j++)
    for (int i = 0; i < NX; i++)
      for (int k = 0; k < NZ; k++)
        u[j][i] = cube[j][i][k] = START(j, i, k);

  int wrong = 0;
  for (int sweep = 0; sweep < SWEEPS; sweep++) {
    double during = 0, after = 0;
#pragma xmp loop on t[j][i] reduction(+:during)
    for (int j = 1; j < NY - 1; j++)
      for (int i = 1; i < NX - 1; i++) {
        STAR(u);
        during += u[j][i];
      }
#pragma xmp loop on t[j][i] reduction(+:after)
    for (int j = 1; j < NY - 1; j++)
      for (int i = 1; i < NX - 1; i++)
        after += u[j][i];
    wrong += during != after;
#pragma xmp loop on t[j][i]
    for (int i = NX - 2; i > 0; i--)
      for (int j = NY - 2; j > 0; j--)
        STAR(u);
#pragma xmp loop on t[j][i]
    for (int j = 1; j < NY; j++)
      for (int i = NX - 2; i >= 0; i--)
        SLANTED(u);
#pragma xmp loop on t[j][i]
    for (int j = 0; j < NY; j++)
      for (int i = 2; i < NX; i++)
        LINE(u);
#pragma xmp loop on t[j][i]
    for (int j = 1; j < NY; j++)
      for (int i = 1; i < NX - 1; i++)
        for (int k = 1; k < NZ; k++)
          SOLID(cube);

    for (int j = 1; j < NY - 1; j++)
      for (int i = 1; i < NX - 1; i++)
        STAR(su);
    for (int i = NX - 2; i > 0; i--)
      for (int j = NY - 2; j > 0; j--)
        STAR(su);
    for (int j = 1; j < NY; j++)
      for (int i = NX - 2; i >= 0; i--)
        SLANTED(su);
    for (int j = 0; j < NY; j++)
      for (int i = 2; i < NX; i++)
        LINE(su);
    for (int j = 1; j < NY; j++)
      for (int i = 1; i < NX - 1; i++)
        for (int k = 1; k < NZ; k++)
          SOLID(scube);
  }

#pragma xmp loop on t[j][i] reduction(+:wrong)
  for (int j = 0; j < NY; j++)
    for (int i = 0; i < NX; i++)
      for (int k = 0; k < NZ; k++)
        wrong += u[j][i] != su[j][i] || cube[j][i][k] != scube[j][i][k];
#pragma xmp task on p[0][0]
  puts(wrong == 0 ? "PASS" : "FAIL");
  return wrong != 0;
}
