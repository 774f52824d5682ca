// The serial size is too small for the shadow.
// expect: run-error
// message: use xmp_malloc
#include <stdlib.h>
#include <string.h>
#define N 16
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
double *h;
#pragma xmp align h[i] with t[i]
#pragma xmp shadow h[5]

int main(int argc, char **argv) {
  (void)argc, (void)argv;
  h = calloc(N, sizeof *h); // <- here
  return 0;
}
