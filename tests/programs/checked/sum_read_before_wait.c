// The result of an asynchronous reduction is read too early.
// flags: -fxmp-check
// expect: run-error
// message: read of sums[1] before wait_async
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
  double sums[2] = {1, 2};
#pragma xmp reduction(+ : sums) async(1)
  const double early = sums[1]; /* <- here */
#pragma xmp wait_async(1)
  (void)early;
  return 0;
}
