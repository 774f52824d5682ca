// The shape and the map that one file gives a header's template hold in the other file too.
#include "mesh.h"

#include <stdio.h>
#include <xmp.h>

int main(void) {
  int sizes[] = {2, 5};
#pragma xmp template_fix[gblock(sizes)] t[7]
  int wrong = own_iterations(7) != sizes[xmpc_node_num()];
#pragma xmp reduction(+ : wrong)
#pragma xmp task on p[0]
  puts(wrong ? "FAIL" : "PASS");
  return wrong;
}
