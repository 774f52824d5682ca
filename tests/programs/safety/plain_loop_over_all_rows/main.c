// The function in the other file was left as serial C.
// expect: run-error
// message: this loop reaches row 39 of 'grid', but that points at this node's part of 'u'
#include "grid.h"

double u[N][N];
#pragma xmp align u[i][*] with t[i]

int main(void) {
  clear(N, u);
  return 0;
}
