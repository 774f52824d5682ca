// The source of a bcast is a template section with two owners.
// expect: run-error
// message: must be one node
#include <xmp.h>

#pragma xmp nodes p[2]
#pragma xmp template t[8]
#pragma xmp distribute t[block] onto p

int main(int argc, char **argv) {
#pragma xmp bcast (argc) from t[3:argc + 1] /* <- here */
  return 0;
}
