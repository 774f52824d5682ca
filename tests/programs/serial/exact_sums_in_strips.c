// Terms that cancel, in rows that are no multiple of a strip, and under conditions.
// ranks: 1 3
// flags: -O2 -fxmp-parallelize
#include <stdio.h>

enum { N = 90, M = 499 };
static double a[N][M];

int main(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++)
      a[i][j] = j % 2 == 1 ? 1 : i % 2 == 0 ? 1e200 : -1e200;
  double all = 0.5, some = 0;
  for (int i = 0; i < N; i++)
    for (int j = M - 1; j >= 0; j--) {
      all += a[i][j];
      if (j < 100)
        some = some - a[i][j] + 0.25;
    }
  if (all != 0.5 + N * (M / 2) || some != N * (25 - 50))
    return printf("%g %g\n", all, some), 1;
  puts("PASS");
  return 0;
}
