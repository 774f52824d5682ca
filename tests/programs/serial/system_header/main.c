// The accessors of a library's header are compiled without tests.
// ranks: 1 3
// flags: -O2 -fxmp-parallelize
// expect: serial
#include "vector.h"

#include <stdio.h>

enum { N = 4000 };
static double a[N];

static void fill(int turn) {
  for (int i = 0; i < N; i++)
    a[i] = i + turn; // <- divided
}

int main(void) {
  const struct vector v = {a};
  fill(1);
  printf("%g\n", AT(v, N - 1));
  fill(2);
  printf("%g\n", element(&v, N - 1));
  return 0;
}
