// An edge changes while an asynchronous reflect may still be sending it.
// flags: -fxmp-check
// expect: run-error
// message: is still reading it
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
#pragma xmp reflect(u) async(3)
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    u[i] = 0; /* <- here */
#pragma xmp wait_async(3)
  return 0;
}
