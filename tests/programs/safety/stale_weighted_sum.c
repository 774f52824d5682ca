// A table weights the cells, and the only result is a reduction.
// ranks: 2
// flags: -Wno-xmp-missing-reflect
// expect: run-error
// message: stale shadow: u[8]
#define N 16
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
double u[N], v[N];
#pragma xmp align [i] with t[i], shadow [1] :: u, v

int main(void) {
  const double weights[3] = {0, 1, 1};
  double sum = 0;
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    u[i] = i + 1;
#pragma xmp loop on t[i] reduction(+ : sum) // <- here
  for (int i = 1; i < N - 1; i++)
    for (int k = 0; k < 3; k++)
      sum += weights[k] * u[i - 1 + k];
  return 0;
}
