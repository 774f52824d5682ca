// Every other iteration reads a clamped neighbour, which no reflect has filled.
// ranks: 2
// expect: run-error
// message: stale shadow: u[7]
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
#pragma xmp loop on t[i] // <- here
  for (int i = 0; i < N; i += 2)
    v[i] = u[i > 0 ? i - 1 : 0];
  return 0;
}
