// The neighbours are only counted, and the count decides.
// ranks: 2
// flags: -Wno-xmp-missing-reflect
// expect: run-error
// message: stale shadow: u[
#define N 16
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
char u[N], v[N];
#pragma xmp align [i] with t[i], shadow [1] :: u, v

int main(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    u[i] = 1;
#pragma xmp loop on t[i] // <- here
  for (int i = 1; i < N - 1; i++) {
    const int neighbours = u[i - 1] + u[i + 1];
    v[i] = neighbours == 1;
  }
  return 0;
}
