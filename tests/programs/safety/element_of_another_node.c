// Plain code on all nodes reads one node's element.
// expect: run-error
// message: index 15 in dimension 1 of 'u' is not on this node, which stores -1 to 8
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
  exit(u[N - 1] > 0); // <- here
  return 0;
}
