// The reflect stands above the time loop, and the stencil among boundary conditions.
// expect: run-error
// message: stale shadow: u[
#define N 16
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
double u[N], v[N];
#pragma xmp align [i] with t[i] :: u, v
#pragma xmp shadow u[1]
static double mean(double a, double b) { return (a + b) / 2; }

int main(void) {
#pragma xmp reflect(u)
  for (int step = 0; step < 3; step++) {
#pragma xmp task on p[0]
    u[0] = 1;
#pragma xmp loop on t[i] // <- here
    for (int i = 0; i < N; i++) {
      if (i == 0 || i == N - 1)
        continue;
      v[i] = mean(u[i - 1], u[i + 1]) + 1;
    }
#pragma xmp array on t[:]
    u[:] = v[:];
  }
  return 0;
}
