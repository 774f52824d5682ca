// One node finds the bad index while the other already waits for it.
// expect: run-error
// message: index 8 in 'places' is out of bounds
#include <xmp.h>

#pragma xmp nodes p[2]
#pragma xmp template t[8]
#pragma xmp distribute t[block] onto p
int x[8], a[8], places[8];
#pragma xmp align [i] with t[i] :: x, a, places

int main(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < 8; i++)
    places[i] = i + 1;
  xmp_gather(xmp_desc_of(x), xmp_desc_of(a), xmp_desc_of(places)); // <- here
  return 0;
}
