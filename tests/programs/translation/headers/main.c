// Headers as people save them: a BOM, CRLF, accents, no last newline, and #pragma once seen twice.
// ranks: 2
#include <stdio.h>
#include "sub folder/grid.h"
#include "plain.h"
#include "plain.h"

int main(void) {
  int sum = 0;
#pragma xmp loop on t[i] reduction(+ : sum)
  for (int i = 0; i <= LAST; i++)
    sum += café[i] = i;
#pragma xmp task on p[0]
  puts(sum == 15 && __LINE__ == 14 ? "PASS" : "FAIL");
  return 0;
}
