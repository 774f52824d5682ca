#include "grid.h"

void advance(long from[N], long to[N]) {
#pragma xmp align [i] with t[i], shadow [1] :: from, to
#pragma xmp reflect (from)
#pragma xmp loop on t[i]
  for (int i = 1; i < N - 1; i++)
    to[i] = from[i - 1] + from[i + 1] - from[i] + 1;
}
