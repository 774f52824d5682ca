// A row starts with its shadow.
// expect: compile-error
// message: initialise it with '&g[i][0]'
#include <stdlib.h>
#include <string.h>
#define N 16
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
double g[N][N];
#pragma xmp align g[i][*] with t[i]
#pragma xmp shadow g[1][1]

int main(int argc, char **argv) {
  (void)argc, (void)argv;
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++) {
    double *row = g[i];
    for (int j = 1; j < N - 1; j++)
      row[j] = 1; // <- here
  }
  return 0;
}
