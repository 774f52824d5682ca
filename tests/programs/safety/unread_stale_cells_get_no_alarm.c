// The shadow is stale, and each nest has a subscript that could reach it, but no iteration does.
// ranks: 2
#include <complex.h>
#include <stdio.h>
#define N 16
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
double u[N], v[N], square[N][N];
double complex z[N];
#pragma xmp align [i] with t[i] :: u, v, z
#pragma xmp align square[i][*] with t[i]
#pragma xmp shadow [1] :: u, z
#pragma xmp shadow square[1][0]

int main(int argc, char **argv) {
  (void)argv;
#pragma xmp reflect(u, z, square)
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++) {
    u[i] = 1;
    z[i] = I;
    square[i][0] = 1;
  }

  // Pairs lie within the blocks.
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i += 2)
    v[i] += u[i + 1];
#pragma xmp loop on t[i]
  for (int i = N - 1; i > 0; i -= 2)
    v[i] += u[i - 1];
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    v[i] += u[i % 2 == 0 ? i + 1 : i - 1];
#pragma xmp array on t[0:N / 2:2]
  v[0:N / 2:2] += u[1:N / 2:2];
#pragma xmp array on t[1:N / 2:2]
  v[1:N / 2:2] += u[0:N / 2:2];

  // Data, or conditions that are never met, choose the neighbour.
#pragma xmp loop on t[i]
  for (int i = 1; i < N; i++) {
    int from = i;
    if (i > 2 && argc > 5)
      from = i - 1;
    const double *cell = u[i] > 5 ? &u[i - 1] : &u[i];
    v[i] += (u[from] + u[u[i] > 5 ? i - 1 : i] + *cell) - 3;
  }

  // Only the imaginary parts are stale, and only the first column.
#pragma xmp loop on t[i]
  for (int i = 1; i < N; i++) {
    v[i] += creal(z[i - 1]);
    for (int j = i; j < N; j++)
      v[i] += square[i - 1][j];
  }

  int wrong = 0;
#pragma xmp loop on t[i] reduction(+ : wrong)
  for (int i = 0; i < N; i++)
    wrong += v[i] != 3;
#pragma xmp task on p[0]
  puts(wrong ? "FAIL" : "PASS");
  return wrong != 0;
}
