// Two fields with different reaches, walls and a source, while ranks recompute each other's rims.
// ranks: 2 4 6
// env: XMP_HALO_DEPTH=5
// flags: -O2 -fxmp-parallelize -ffp-contract=off
// expect: serial
#include <stdio.h>
#include <stdlib.h>

struct grid {
  int n;
  double *e, *h;
};

static void step(const struct grid *g) {
  for (int i = 2; i < g->n - 2; i++)
    for (int j = 1; j < g->n; j++)
      g->h[i * g->n + j] += (g->e[(i + 2) * g->n + j] - g->e[(i - 1) * g->n + j - 1]) / 4; // <- divided
  for (int i = 0; i < g->n; i++)
    g->h[i * g->n] = g->h[i * g->n + 1];
  for (int i = 1; i < g->n; i++)
    for (int j = 0; j < g->n - 1; j++)
      g->e[i * g->n + j] += (g->h[i * g->n + j + 1] - g->h[(i - 1) * g->n + j]) / 4; // <- divided
}

int main(void) {
  for (int n = 40; n <= 130; n += 90) {
    struct grid g = {n, calloc((size_t)(n * n), sizeof(double)), calloc((size_t)(n * n), sizeof(double))};
    for (int t = 0; t < 60; t++) {
      step(&g);
      if (t % 7 == 0)
        g.e[n / 2 * n + n / 3] += t + 1;
    }
    for (int i = 0; i < n; i++)
      printf("%a %a\n", g.e[i * n + n / 3], g.h[i * n + i]);
    free(g.e);
    free(g.h);
  }
  return 0;
}
