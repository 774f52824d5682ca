// Wraps, clamps and tests of the counter, which a kernel takes out of the interior of its inner loop.
// Some of them change in the middle of a row, where it must not.
// ranks: 1 3
// flags: -O2 -fxmp-parallelize -ffp-contract=off
// expect: serial
#include <stdio.h>
#include <stdlib.h>

static void print(int n, int m, double a[n][m]) {
  unsigned long hash = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      hash = hash * 1000003 + (unsigned long)(a[i][j] * 1024);
  printf("%lx\n", hash);
}

static void run(int n, int m, int shift) {
  double(*a)[m] = malloc(sizeof(double[n][m])), (*b)[m] = malloc(sizeof(double[n][m]));
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      a[i][j] = (i * 37 + j * j) % 101; // <- divided
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      const int east = (j + shift) % m, west = j == 0 ? m - 1 : j - 1;
      b[i][j] = a[(i + 1) % n][east] + 2 * a[i][west] + 3 * a[i][((j - 2) % m + m) % m]; // <- divided
    }
  print(n, m, b);
  for (int i = 0; i < n; i++)
    for (int j = m - 1; j >= 0; j -= 3)
      a[i][j] = j == i || j != shift ? b[i][j < m - 2 ? j + 2 : m - 1] : j > i ? 7 : b[i][j > 0 ? j - 1 : 0];
  print(n, m, a);
  const size_t rows = (size_t)n, columns = (size_t)m;
  for (size_t i = 0; i < rows; i++)
    for (size_t j = 0; j < columns; j++)
      b[i][j] = a[i][(j + columns - 1) % columns] + (j - 5 > 30 ? 1 : 0) + (j == 20 ? 4 : 0);
  print(n, m, b);
  free(a);
  free(b);
}

int main(void) {
  const int shifts[] = {1, 3, 7, 20};
  for (int k = 0; k < 4; k++) {
    run(40, 61, shifts[k]);
    run(9, 24, shifts[k]);
    run(9, 5, shifts[k]);
  }
  return 0;
}
