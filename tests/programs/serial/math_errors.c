// Only the last iterations set errno.
// ranks: 1 3
// flags: -O2 -fxmp-parallelize
// expect: serial
#include <errno.h>
#include <math.h>
#include <stdio.h>

double y[2000];

static void take_roots(void) {
  for (int i = 0; i < 2000; i++)
    y[i] = sqrt(1900. - i);
}

int main(void) {
  errno = 0;
  take_roots();
  printf("%d\n", errno == EDOM);
  return 0;
}
