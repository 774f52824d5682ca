#include "grid.h"

int left_of(int i) { return a[i - 1]; }
