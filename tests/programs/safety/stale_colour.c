// One reflect serves both colours of a red-black sweep.
// ranks: 2
// expect: run-error
// message: stale shadow: u[
#define N 16
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
double u[N];
#pragma xmp align u[i] with t[i]
#pragma xmp shadow u[1]

int main(void) {
#pragma xmp reflect(u)
  for (int colour = 0; colour < 2; colour++) {
#pragma xmp loop on t[i] // <- here
    for (int i = 1; i < N - 1; i++)
      if ((i + colour) % 2 == 0)
        u[i] = u[i - 1] + u[i + 1] + 1;
  }
  return 0;
}
