// A sync call reports a partner that has ended. Coarrays and global arrays outlive MPI_Finalize.
// ranks: 3
#include <stdio.h>
#include <xmp.h>

#pragma xmp nodes p[*]
#pragma xmp template t[3]
#pragma xmp distribute t[block] onto p
int u[3];
#pragma xmp align u[i] with t[i]
#pragma xmp shadow u[1]

int gift:[*];

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  const int me = xmpc_this_image();
  int all = -1, pair = -1, alive = -1;
  u[me] = me;
#pragma xmp reflect (u)
  gift:[(me + 1) % 3] = 7;
  xmp_sync_all(NULL);
  if (me < 2) {
    xmp_sync_all(&all);
    xmp_sync_image(1 - me, &alive);
    xmp_sync_image(2, &pair);
  }
  const int right = me == 2 || (all == XMP_STAT_STOPPED_IMAGE && pair == all &&
                                alive == XMP_STAT_SUCCESS && gift:[2] == 7);
  MPI_Finalize();
  if (!right || gift != 7 || u[me] != me)
    return 1;
  if (me == 0)
    puts("PASS");
  return 0;
}
