// Only one of the last iterations divides by zero.
// ranks: 1 3
// flags: -O2 -fxmp-parallelize
// expect: serial
#include <fenv.h>
#include <stdio.h>

double y[2000];

int main(void) {
  feclearexcept(FE_ALL_EXCEPT);
  for (int i = 0; i < 2000; i++)
    y[i] = 1 / (1900. - i);
  printf("%d\n", fetestexcept(FE_DIVBYZERO) != 0);
  return 0;
}
