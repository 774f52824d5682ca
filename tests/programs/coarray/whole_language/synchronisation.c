// The sync calls, post and wait.
#include "suite.h"

#pragma xmp nodes p[*]

static int token:[*], from[16]:[*];

static void sync_calls(void) {
  int status = -1;
  xmp_sync_memory(&status);
  CHECK(status == XMP_STAT_SUCCESS);
  status = -1;
  xmp_sync_images(0, NULL, &status);
  CHECK(status == XMP_STAT_SUCCESS);
  xmp_sync_image(me, NULL);

  // A relay, in which each image names one partner at a time.
  if (me > 0)
    xmp_sync_image(me - 1, &status);
  CHECK(token == me);
  if (me + 1 < images) {
    token:[me + 1] = token + 1;
    xmp_sync_images(1, (int[]){me + 1}, NULL);
  }

  // A star, in which the set of all matches sets of one and of two.
  for (int round = 1; round <= 20; round++) {
    from[me]:[0] = round;
    if (me == 0) {
      xmp_sync_images_all(&status);
      for (int image = 0; image < images; image++)
        CHECK(from[image] == round);
      xmp_sync_images_all(NULL);
    } else {
      xmp_sync_image(0, NULL);
      xmp_sync_images(2, (int[]){me, 0}, &status);
    }
  }

  // Through a pointer, it is the library's function.
  void (*const sync_all)(int *) = xmp_sync_all;
  for (int round = 0; round < 20; round++) {
    from[round % 2]:[right] = round;
    status = -1;
    if (me % 2)
      sync_all(&status);
    else
      xmp_sync_all(&status);
    CHECK(from[round % 2] == round && status == XMP_STAT_SUCCESS);
  }
}

static void posts_are_buffered(void) {
  enum { POSTS = 3000 };
  for (int tag = 0; tag < POSTS; tag++) {
#pragma xmp post (p[right], tag)
  }
  SYNC();
  for (int tag = POSTS - 1; tag >= 0; tag -= 2) {
#pragma xmp wait (p(left + 1), tag)
  }
  for (int i = 0; i < POSTS / 4; i++) {
#pragma xmp wait (p[left])
#pragma xmp wait
  }
  SYNC();
#pragma xmp post (p[me], -7)
#pragma xmp post (p[me], 2000000000)
#pragma xmp wait (p[me], 2000000000)
#pragma xmp wait (p[me:1], -7)
}

static void a_post_publishes_puts(void) {
  token = right;
  SYNC();
  for (int round = 1; round <= 20; round++) {
    from[2:4]:[right] = round;
#pragma xmp post (p[token:[me]], round)
#pragma xmp wait (p[left], round)
    CHECK(from[2] == round && from[5] == round);
#pragma xmp post (p[left], 0)
#pragma xmp wait (p[right], 0)
  }

#pragma xmp task on p[0]
  {
    from[7] = 77;
#pragma xmp post (p[images - 1], 1)
  }
#pragma xmp task on p(images)
  {
#pragma xmp wait (p(1), 1)
  }
  CHECK(me < images - 1 || from[7]:[0] == 77);
  SYNC();
#pragma xmp post (p[right], 99) // nobody waits for this one
}

void synchronisation(void) {
  sync_calls();
  posts_are_buffered();
  a_post_publishes_puts();
}
