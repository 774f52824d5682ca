// Each turn of these time loops writes an element of its own, so they look like nests themselves.
// ranks: 1 3
// flags: -O2 -fxmp-parallelize -ffp-contract=off
// expect: serial
#include <stdio.h>

enum { N = 200, STEPS = 40 };
static double u[N], next[N], peak[STEPS], history[STEPS + 1][N];

static double largest(const double *values) {
  double most = 0;
  for (int i = 0; i < N; i++)
    most = values[i] > most ? values[i] : most; // <- divided
  return most;
}

int main(void) {
  u[N / 2] = 1;
  for (int t = 0; t < STEPS; t++) {
    for (int i = 1; i < N - 1; i++)
      next[i] = (u[i - 1] + u[i] + u[i + 1]) / 3; // <- divided
    for (int i = 1; i < N - 1; i++)
      u[i] = next[i];
    peak[t] = largest(u);
  }
  for (int t = 0; t < STEPS; t++) {
    for (int i = 1; i < N - 1; i++)
      history[t + 1][i] = u[i] + (history[t][i - 1] + history[t][i + 1]) / 2; // <- divided
    history[t + 1][0] = peak[t];
  }
  for (int t = 0; t < STEPS; t++)
    printf("%a %a\n", peak[t], history[t][N / 2 - 3]);
  return 0;
}
