// A reflect fills one layer of the two that are read.
// expect: run-error
// message: stale shadow: w[9]
#include <stdlib.h>
#include <string.h>
#define N 16
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
double w[N], v[N];
#pragma xmp align [i] with t[i] :: w, v
#pragma xmp shadow w[2]

int main(int argc, char **argv) {
  (void)argc, (void)argv;
#pragma xmp array on t[:]
  w[:] = 1;
#pragma xmp reflect(w) width(1)
#pragma xmp loop on t[i] // <- here
  for (int i = 0; i < N; i++)
    v[i] = i < N - 2 ? w[i + 2] : 0;
  return 0;
}
