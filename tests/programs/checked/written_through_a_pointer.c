// The owner changes its edge with memset in a task, after the reflect.
// flags: -fxmp-check
// expect: run-error
// message: stale shadow cell u[8]
#include <string.h>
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
#pragma xmp task on t[8]
  memset(&u[8], 0, sizeof u[8]);
#pragma xmp loop on t[i]
  for (int i = 0; i < N - 1; i++)
    v[i] = u[i + 1]; /* <- here */
  return 0;
}
