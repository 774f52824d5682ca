// The owner changes an element in plain code, after the reflect.
// ranks: 2
// expect: run-error
// message: stale shadow: u[7]
#include <xmp.h>
#define N 16
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
double u[N], v[N];
#pragma xmp align [i] with t[i], shadow [1] :: u, v

int main(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    u[i] = i + 1;
#pragma xmp reflect(u)
  if (xmpc_node_num() == 0)
    u[7] = -1;
#pragma xmp loop on t[i] // <- here
  for (int i = 1; i < N - 1; i++)
    v[i] = u[i - 1];
  return 0;
}
