#include "grid.h"

int left_of(int i) { return a[i - 1]; }

const int *make_weights(void) {
  static const int weights[] = {2, 3};
  return weights;
}
