// The last step's values are never reflected, and go through a helper and a variable.
// expect: run-error
// message: stale shadow: u[
#include <stdlib.h>
#include <string.h>
#define N 16
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
double u[N], v[N];
#pragma xmp align [i] with t[i] :: u, v
#pragma xmp shadow [1] :: u, v
static double slope(int i) { return u[i + 1] - u[i - 1]; }
static double roughness(void) {
  double sum = 0;
#pragma xmp loop on t[i] reduction(+ : sum) // <- here
  for (int i = 1; i < N - 1; i++) {
    const double s = slope(i);
    sum += s * s;
  }
  return sum;
}

int main(int argc, char **argv) {
  (void)argc, (void)argv;
  for (int step = 0; step < 100; step++) {
#pragma xmp reflect(u)
    const double sum = roughness();
#pragma xmp loop on t[i]
    for (int i = 0; i < N; i++)
      u[i] = step + (sum > 0);
  }
  roughness();
  return 0;
}
