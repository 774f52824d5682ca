// A pointer is reflected before it is allocated.
// expect: run-error
// flags: -fno-xmp-optimize
// message: 'u' is not allocated
#include <xmp.h>

#pragma xmp nodes p[2]
#pragma xmp template t[8]
#pragma xmp distribute t[block] onto p
double *u;
#pragma xmp align u[i] with t[i]
#pragma xmp shadow u[1]

int main(void) {
#pragma xmp reflect (u) /* <- here */
  return 0;
}
