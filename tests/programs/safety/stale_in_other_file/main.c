// The nest itself does not name the stale array.
// ranks: 2
// expect: run-error
// message: stale shadow: u[7]
#include "field.h"

double u[N], v[N];

int main(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    u[i] = i + 1;
#pragma xmp loop on t[i] // <- here
  for (int i = 1; i < N - 1; i++)
    v[i] = below(i);
  return 0;
}
