// Each row is solved in work arrays that all rows share. The last row's values stay in them.
// ranks: 1 2 5
// flags: -O2 -fxmp-parallelize -ffp-contract=off
// expect: serial
#include <stdio.h>

enum { ROWS = 37, N = 45 };
static double x[ROWS][N];

int main(void) {
  double pivot[N], side[N];
  for (int i = 0; i < ROWS; i++) {
    pivot[0] = 2;
    side[0] = i;
    for (int k = 1; k < N; k++) {
      pivot[k] = 2.5 - 1 / pivot[k - 1];
      side[k] = (i + k) % 5 + side[k - 1] / pivot[k - 1];
    }
    x[i][N - 1] = side[N - 1] / pivot[N - 1]; // <- divided
    for (int k = N - 2; k >= 0; k--)
      x[i][k] = (side[k] + x[i][k + 1]) / pivot[k];
  }
  for (int i = 0; i < ROWS; i++)
    printf("%a %a\n", x[i][0], side[i]);
  return 0;
}
