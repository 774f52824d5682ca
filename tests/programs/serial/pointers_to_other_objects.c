// The distances between these arrays differ from rank to rank, and must decide nothing.
// ranks: 2 4
// flags: -O2 -fxmp-parallelize -ffp-contract=off
// expect: serial
#include <stdio.h>
#include <stdlib.h>

enum { N = 60 };
static double fixed[N];

int main(void) {
  double automatic[N], *allocated = malloc(sizeof fixed), *sum = malloc(sizeof fixed);
  double *tiny[N], *fields[] = {fixed, automatic, allocated};
  for (int i = 0; i < N; i++) {
    tiny[i] = malloc(sizeof(double) * (size_t)(1 + i % 3));
    tiny[i][0] = i;
  }
  for (int i = 0; i < N; i++) {
    fixed[i] = i * 7 % 11; // <- divided
    automatic[i] = i * 5 % 13;
    allocated[i] = i * 3 % 7;
  }
  for (int i = 0; i < N; i++)
    sum[i] = tiny[i][0] + (fixed[i] > 5 ? automatic : allocated)[N - 1 - i]; // <- divided
  for (int i = 1; i < N; i++)
    for (int f = 0; f < 3; f++)
      sum[i] += fields[f][i - 1]; // <- divided
  FILE *file = fopen("sum.bin", "wb");
  fwrite(sum, sizeof fixed, 1, file);
  fclose(file);
  for (int i = 0; i < N; i++)
    free(tiny[i]);
  free(allocated);
  free(sum);
  return 0;
}
