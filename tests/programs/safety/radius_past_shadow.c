// The test above the loop sees the last iteration.
// expect: run-error
// message: of 'u' is not on this node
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
#pragma xmp loop on t[i]
  for (int i = 0; i < N - 2; i++)
    v[i] = u[i + 2 * argc]; // <- here
  return 0;
}
