// A nest writes one time level and reads another, whose reflect stands above the time loop.
// ranks: 2
// expect: run-error
// message: stale shadow: u[1][
#define N 16
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
double u[3][N];
#pragma xmp align u[*][i] with t[i]
#pragma xmp shadow u[0][1]

int main(void) {
#pragma xmp reflect(u)
  for (int step = 0; step < 4; step++) {
#pragma xmp loop on t[i] // <- here
    for (int i = 1; i < N - 1; i++)
      u[(step + 1) % 3][i] = u[step % 3][i - 1] + u[step % 3][i + 1] + 1;
  }
  return 0;
}
