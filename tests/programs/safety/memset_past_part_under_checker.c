// -fxmp-check keeps the checks of whole arrays.
// flags: -fxmp-check
// expect: run-error
// message: memset of 128 bytes, but this node's part of 'u' has only 80
#include <stdlib.h>
#include <string.h>
#define N 16
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
double u[N], v[N];
#pragma xmp align [i] with t[i] :: u, v
#pragma xmp shadow [1] :: u, v

int main(int argc, char **argv) {
  (void)argc, (void)argv;
  double *values = u;
  memset(values, 0, N * sizeof *values); // <- here
  return 0;
}
