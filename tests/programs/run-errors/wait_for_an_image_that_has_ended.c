// ranks: 2
// expect: run-error
// message: waiting for rank 1, which has returned from main
#include <xmp.h>

#pragma xmp nodes p[*]

int main(void) {
  if (xmpc_this_image() == 0) {
#pragma xmp wait (p[1], 3) // <- here
  }
  return 0;
}
