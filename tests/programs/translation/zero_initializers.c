// An initializer of zeros, on each kind of global array.
// ranks: 1 3
// flags: -Wall -Wextra -Werror
#include <stdio.h>

#define N 12
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p

double grid[N][3] = {{0.0}}, plain[2] = {1, 2};
struct cell {
  const char *name;
  float mass;
} cells[N] = {{NULL, (float)0}};
#pragma xmp align grid[i][*] with t[i]
#pragma xmp align cells[i] with t[i]

static int count_dirty(void) {
  static int calls[N] = {0};
  int fresh[N] = {0}, dirty = 0;
#pragma xmp align[i] with t[i] ::calls, fresh
#pragma xmp loop on t[i] reduction(+ : dirty)
  for (int i = 0; i < N; i++) {
    dirty += fresh[i] != 0 || grid[i][2] != calls[i]++ || cells[i].name;
    grid[i][2] += plain[0];
    fresh[i] = -1;
  }
  return dirty;
}

int main(void) {
  const int wrong = count_dirty() + count_dirty() + count_dirty();
  puts(wrong ? "FAIL" : "PASS");
  return wrong != 0;
}
