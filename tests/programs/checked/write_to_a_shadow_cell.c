// A scatter into the shadow has no reduce_shadow after it.
// flags: -fxmp-check
// expect: run-error
// message: it owns [0..7]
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
#pragma xmp loop on t[i]
  for (int i = 0; i < N - 1; i++)
    v[i + 1] = u[i]; /* <- here */
  return 0;
}
