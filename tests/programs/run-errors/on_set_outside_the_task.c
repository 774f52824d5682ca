// A reduction inside a task names nodes that are not executing.
// expect: run-error
// message: outside the executing set
#include <xmp.h>

#pragma xmp nodes p[2]
#pragma xmp template t[8]
#pragma xmp distribute t[block] onto p

int main(void) {
  int count = 1;
#pragma xmp task on p[1]
  {
#pragma xmp reduction(+:count) on t[0:8] /* <- here */
  }
  return 0;
}
