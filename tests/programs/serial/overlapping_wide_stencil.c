// The kernel's inner loop is compiled as independent. The last two calls make that untrue.
// ranks: 1 2
// flags: -O2 -fxmp-parallelize -ffp-contract=off
// expect: serial
#include <stdio.h>

enum { N = 50 };
static double a[N + 1][N], b[N][N];

static void smooth(int n, double *to, const double *from) {
  for (int i = 1; i < n - 1; i++)
    for (int c = i * n + 2; c < i * n + n - 2; c++)
      to[c] = (from[c - n - 1] + from[c - n] + from[c - n + 1] + from[c - 2] + from[c - 1] + from[c] + // <- divided
               from[c + 1] + from[c + n - 1] + from[c + n] + from[c + n + 1]) / 10;
}

int main(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      a[i][j] = (i * 17 + j * j) % 23;
  smooth(N, b[0], a[0]);
  smooth(N, b[0], b[0]);
  smooth(N, a[0] + 1, a[0]);
  for (int i = 0; i < N; i++)
    printf("%a %a\n", a[i][N - 4], b[i][N - 4]);
  return 0;
}
