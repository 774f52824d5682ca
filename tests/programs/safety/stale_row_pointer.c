// Complex rows are read and written through pointers, and no reflect comes first.
// ranks: 2
// expect: run-error
// message: stale shadow: u[7][
#define N 16
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#include <complex.h>
double complex u[N][4], v[N][4];
#pragma xmp align [i][*] with t[i] :: u, v
#pragma xmp shadow u[1][0]

int main(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    u[i][2] = I;
#pragma xmp loop on t[i] // <- here
  for (int i = 1; i < N; i++) {
    const double complex *above = u[i - 1];
    double complex *row = v[i];
    for (int j = 0; j < 4; j++)
      row[j] = 2 * above[j];
  }
  return 0;
}
