// The dimensions of a range count from 1.
// ranks: 1
// expect: run-error
// message: there is no dimension 0; those of the range are 1 to 2
#include <xmp_io.h>

int main(void) {
  xmp_set_range(xmp_allocate_range(2), 0, 0, 4, 1); // <- here
  return 0;
}
