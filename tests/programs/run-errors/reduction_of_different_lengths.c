// The nodes reduce arrays of different lengths.
// expect: run-error
// message: disagree about
#include <xmp.h>

#pragma xmp nodes p[2]
#pragma xmp template t[8]
#pragma xmp distribute t[block] onto p

int main(void) {
  int counts[xmp_node_num()];
  counts[0] = 1;
#pragma xmp reduction(+:counts) /* <- here */
  return 0;
}
