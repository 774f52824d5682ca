// A callee aligns its parameter and forgets the shadow, which would shift every subscript.
// expect: run-error
// message: the shadow 0:0 here and 1:1 there
#include <xmp.h>

#pragma xmp nodes p[2]
#pragma xmp template t[8]
#pragma xmp distribute t[block] onto p
double u[8];
#pragma xmp align u[i] with t[i]
#pragma xmp shadow u[1]

static void clear(double v[8]) {
#pragma xmp align v[i] with t[i] /* <- here */
#pragma xmp loop on t[i]
  for (int i = 0; i < 8; i++)
    v[i] = 0;
}

int main(void) {
  clear(u);
  return 0;
}
