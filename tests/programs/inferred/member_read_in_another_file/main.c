// The second nest does not name the member that its helper reads, so no exchange is inferred.
// flags: -fxmp-auto-reflect
// expect: run-error
// message: for which no exchange was inferred
#include "grid.h"

struct fields state;

int main(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    state.u[i] = i;
#pragma xmp loop on t[i]
  for (int i = 1; i < N; i++)
    state.v[i] = left_of(i);
  return 0;
}
