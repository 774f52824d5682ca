// An index between two of this node's blocks is not stored.
// expect: run-error
// message: of 'c' is not on this node, which stores 2 of every 4
#include <stdlib.h>
#include <string.h>
#define N 16
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp template dealt[N]
#pragma xmp distribute dealt[cyclic(2)] onto p
int c[N];
#pragma xmp align c[i] with dealt[i]

int main(int argc, char **argv) {
  (void)argc, (void)argv;
#pragma xmp loop on dealt[i]
  for (int i = 0; i < N - 1; i++)
    c[i] = c[i + 1]; // <- here
  return 0;
}
