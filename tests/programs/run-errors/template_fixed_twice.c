// template_fix stands in a loop.
// expect: run-error
// message: already fixed
#include <xmp.h>

#pragma xmp nodes p[2]
#pragma xmp template t[8]
#pragma xmp distribute t[block] onto p
#pragma xmp template later[:]
#pragma xmp distribute later[block] onto p

int main(void) {
  for (int n = 4; n < 6; n++) {
#pragma xmp template_fix later[n] /* <- here */
  }
  return 0;
}
