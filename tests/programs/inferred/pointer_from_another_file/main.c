// The pointer that another file returns leads into an array whose halo is inferred.
// flags: -fxmp-auto-reflect -Wall -Wextra -Werror
// expect: run-error
// message: leads into 'a'
#include "grid.h"

int a[N], b[N];

int main(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    a[i] = i;
  const int *cells = first_cell();
#pragma xmp loop on t[i] /* <- here */
  for (int i = 1; i < N; i++)
    b[i] = cells[0];
  return 0;
}
