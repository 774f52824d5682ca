// A pointer with no align is subscripted by the loop's variable.
// expect: run-error
// message: points at this node's part of 'u'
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
  const double *whole = u;
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    v[i] = whole[i]; // <- here
  return 0;
}
