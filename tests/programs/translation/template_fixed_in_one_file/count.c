#include "mesh.h"

int own_iterations(int n) {
  int count = 0;
#pragma xmp loop on t[i]
  for (int i = 0; i < n; i++)
    count++;
  return count;
}
