// A function of another XMP file keeps the queue open, and one of a plain C file gets current data.
// ranks: 1 2 3
// flags: -O2
// env: XMP_TILE=3 XMP_TILE_STEPS=4 XMP_REPORT=report.json
#include "grid.h"

#include <stdio.h>
#include <stdlib.h>
#include <xmp.h>

static long a[N], b[N];
#pragma xmp align [i] with t[i], shadow [1] :: a, b

int main(void) {
  const int is_first = xmpc_node_num() == 0;
  int wrong = 0;
  // Away from the ends, each step adds 1 to every element.
  for (int pair = 1; pair <= 4; pair++) {
    advance(a, b);
    advance(b, a);
    if (pair == 3 && is_first)
      wrong = peek(&a[10]) != 6;
  }
  xmp_finalize();
  if (!is_first)
    return 0;
  // All eight calls were queued with others.
  wrong |= system("grep -q '\"tiled_calls\": 8' report.json") != 0;
  puts(wrong ? "FAIL" : "PASS");
  return wrong;
}
