// Every node reads every element.
// ranks: 2
// expect: run-error
// message: of 'u' is not on this node
#include <stdio.h>
#define N 16
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
double u[N], v[N];
#pragma xmp align [i] with t[i], shadow [1] :: u, v

int main(void) {
  for (int i = 0; i < N; i++)
    sscanf("1", "%lf", &u[i]); // <- here
  return 0;
}
