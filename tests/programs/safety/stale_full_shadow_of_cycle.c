// A full shadow of a cyclic array is never gathered.
// ranks: 2
// expect: run-error
// message: stale shadow: u[
#define N 16
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[cyclic] onto p
double u[N], v[N];
#pragma xmp align [i] with t[i], shadow [*] :: u, v

int main(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    u[i] = i + 1;
#pragma xmp loop on t[i] // <- here
  for (int i = 1; i < N - 1; i++)
    v[i] = u[N - 1 - i];
  return 0;
}
