#include "field.h"

long u[N], w[N];

void shift(void) {
#pragma xmp reflect_do (u) acc
#pragma xmp loop on t[i]
#pragma omp target teams distribute parallel for
  for (int i = 0; i < N; i++)
    w[i] = u[i - 1];
}
