// A sweep in place reads what the serial loop would have just written on another node.
// flags: -fxmp-check
// expect: run-error
// message: stale shadow cell u[7]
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
#pragma xmp reflect(u)
#pragma xmp loop on t[i]
  for (int i = 1; i < N - 1; i++)
    u[i] = (u[i - 1] + u[i + 1]) / 2; /* <- here */
  return 0;
}
