// A read inside assert is checked too, although the macro repeats it under sizeof.
// flags: -fxmp-check
// expect: run-error
// message: which no reflect has filled
#include <assert.h>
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
#pragma xmp reflect(u) width(1)
#pragma xmp loop on t[i]
  for (int i = 0; i < N - 2; i++)
    assert(u[i + 2] >= 0); /* <- here */
  return 0;
}
