// A task names a node that does not exist.
// expect: run-error
// message: index 2 of 'p' is outside its bounds 0 to 1
#include <xmp.h>

#pragma xmp nodes p[2]
#pragma xmp template t[8]
#pragma xmp distribute t[block] onto p

int main(int argc, char **argv) {
#pragma xmp task on p[argc + 1] /* <- here */
  return 0;
}
