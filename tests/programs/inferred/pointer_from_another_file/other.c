#include "grid.h"

const int *first_cell(void) {
  const int *first = 0;
#pragma xmp loop on t[i]
  for (int i = N - 1; i >= 0; i--)
    first = &a[i];
  return first;
}
