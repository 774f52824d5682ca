// A coarray program needs no xmp.h and no directive.
// ranks: 1 3
#include <stdio.h>

int xmpc_this_image(void), xmp_num_images(void);

int squares[8]:[*];

int main(void) {
  const int me = xmpc_this_image();
  int status, sum = 0;
  squares[me]:[0] = me * me;
  xmp_sync_all(&status);
  for (int image = 0; image < xmp_num_images(); image++)
    sum += squares[image]:[0] - image * image;
  if (me == 0 && sum == 0)
    puts("PASS");
  return sum != 0;
}
