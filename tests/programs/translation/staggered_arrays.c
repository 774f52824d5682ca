// The last node owns one vertex and no cell, and still reads the cell before that vertex. A reduction
// inside a loop spans the nodes of its iteration alone.
// ranks: 1 5
#include <stdio.h>
#define CELLS 16
#pragma xmp nodes p[*]
#pragma xmp template t[CELLS + 1]
#pragma xmp distribute t[block] onto p
int cell[CELLS], vertex[CELLS + 1];
#pragma xmp align [i] with t[i] :: cell, vertex
#pragma xmp shadow cell[1]

int main(void) {
  int wrong = 0;
#pragma xmp loop on t[i]
  for (int i = 0; i < CELLS; i++)
    cell[i] = i + 1;
#pragma xmp reflect(cell) width(/periodic/ 1)
#pragma xmp loop on t[i] reduction(+ : wrong)
  for (int i = 0; i <= CELLS; i++) {
    vertex[i] = cell[i - 1] + cell[i];
    int owners = 1;
#pragma xmp reduction(+ : owners)
    wrong += owners != 1 || vertex[i] != (i % CELLS == 0 ? CELLS + 1 : 2 * i + 1);
  }
#pragma xmp task on p[0]
  puts(wrong ? "FAIL" : "PASS");
  return wrong != 0;
}
