// Three nodes each wait for the next, in barriers on different pairs.
// flags: -fxmp-check
// ranks: 3
// expect: run-error
// message: wait for each other
#include <xmp.h>
#define N 16
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
double u[N], v[N];
#pragma xmp align [i] with t[i], shadow [2] :: u, v

int main(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    u[i] = v[i] = i * i;
  if (xmpc_node_num() == 0) {
#pragma xmp barrier on p[0 : 2] /* <- here */
  } else if (xmpc_node_num() == 1) {
#pragma xmp barrier on p[1 : 2] /* <- here */
  } else {
#pragma xmp barrier on p[0 : 2 : 2] /* <- here */
  }
  return 0;
}
