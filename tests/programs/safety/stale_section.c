// An array statement reads a shadow that no reflect has filled.
// ranks: 2
// expect: run-error
// message: stale shadow: u[8]
#define N 16
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
double u[N], v[N];
#pragma xmp align [i] with t[i] :: u, v
#pragma xmp shadow u[1]

int main(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    u[i] = i + 1;
#pragma xmp array on t[0:N - 1] // <- here
  v[0:N - 1] = u[1:N - 1];
  return 0;
}
