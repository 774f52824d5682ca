// A task reads the element beside its own.
// ranks: 2
// expect: run-error
// message: stale shadow: u[7]
#define N 16
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
double u[N], v[N];
#pragma xmp align [i] with t[i], shadow [1] :: u, v

int main(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    u[i] = i + 1;
#pragma xmp task on t[8] // <- here
  v[8] = u[7];
  return 0;
}
