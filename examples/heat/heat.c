// Heat spreads from one hot edge of a square plate. Without its #pragma lines this is serial C.
#include <stdio.h>

#define N 256
#define STEPS 2000

#pragma xmp nodes p[*][*]
#pragma xmp template t[N][N]
#pragma xmp distribute t[block][block] onto p

double u[N][N], next[N][N];
#pragma xmp align [i][j] with t[i][j] :: u, next
#pragma xmp shadow u[1][1]

int main(void) {
#pragma xmp loop on t[i][j]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      u[i][j] = i == 0 ? 100 : 0;

  for (int step = 0; step < STEPS; step++) {
#pragma xmp reflect (u) orthogonal
#pragma xmp loop on t[i][j]
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++)
        next[i][j] = (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]) / 4;
#pragma xmp loop on t[i][j]
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++)
        u[i][j] = next[i][j];
  }

  double sum = 0;
#pragma xmp loop on t[i][j] reduction(+:sum)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      sum += u[i][j];

#pragma xmp task on p[0][0]
  printf("mean temperature after %d steps: %.6f\n", STEPS, sum / (N * N));
  return 0;
}
