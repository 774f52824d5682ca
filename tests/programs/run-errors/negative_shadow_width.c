// A shadow width turns out negative; the shadow is blamed, not the align.
// expect: run-error
// message: negative width -1
#include <xmp.h>

#pragma xmp nodes p[2]
#pragma xmp template t[8]
#pragma xmp distribute t[block] onto p

int main(int argc, char **argv) {
  double a[8];
#pragma xmp align a[i] with t[i]
#pragma xmp shadow a[argc - 2] /* <- here */
  return 0;
}
