// Neither file alone shows that the nest writes the neighbours which it reads.
// flags: -fxmp-auto-reflect -Wall -Wextra -Werror
// expect: run-error
// message: also writes
#include "grid.h"

int a[N], b[N];

int main(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    a[i] = i;
#pragma xmp loop on t[i] /* <- here */
  for (int i = 1; i < N; i++)
    a[i] += left_of(i);
  return 0;
}
