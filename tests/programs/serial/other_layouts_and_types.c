// The runtime's types must not follow the program's flags and macros.
// ranks: 1 3
// flags: -O2 -fxmp-parallelize -fshort-enums
// expect: serial
#include <stdio.h>

#define double float
static double u[50][50], v[50][50];

static void step(int n, double *to, const double *from) {
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      to[i * n + j] = from[(i - 1) * n + j] + from[(i + 1) * n + j] + (double)i; // <- divided
}

int main(void) {
  u[0][3] = 1;
  step(50, &v[0][0], &u[0][0]);
  double sum = 0, most = 0;
  for (int i = 0; i < 50; i++)
    for (int j = 0; j < 50; j++) {
      sum += v[i][j]; // <- divided
      if (v[i][j] > most)
        most = v[i][j];
    }
  printf("%g %g\n", sum, most);
  return 0;
}
