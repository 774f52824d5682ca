// ranks: 3
// expect: run-error
// message: which has returned from main
#include <xmp.h>

int main(void) {
  if (xmpc_this_image() == 0) {
#pragma xmp wait // <- here
  }
  return 0;
}
