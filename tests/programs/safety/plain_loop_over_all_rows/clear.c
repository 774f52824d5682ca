#include "grid.h"

void clear(int n, double grid[n][n]) {
  for (int i = 0; i < n; i++) /* <- here */
    for (int j = 0; j < n; j++)
      grid[i][j] = 0;
}
