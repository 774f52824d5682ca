// A function of another file reads one array while the nest writes another, with weights that
// come through a pointer from that file.
// flags: -fxmp-auto-reflect -Wall -Wextra -Werror
// ranks: 1 3
#include "grid.h"

#include <stdio.h>

int a[N], b[N];

int main(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    a[i] = i;
  const int *weights = make_weights();
  int wrong = 0;
#pragma xmp loop on t[i]
  for (int i = 1; i < N; i++)
    b[i] = weights[i % 2] * left_of(i);
#pragma xmp loop on t[i] reduction(+:wrong)
  for (int i = 1; i < N; i++)
    wrong += b[i] != (2 + i % 2) * (i - 1);
  puts(wrong == 0 ? "PASS" : "FAIL");
  return wrong != 0;
}
