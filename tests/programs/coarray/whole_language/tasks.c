// Images count within the task, unless `coarray on` or `image` says otherwise.
#include "suite.h"

#pragma xmp nodes p[*]

static int who:[*], mail:[*], anchored[2]:[*], count:[*];
#pragma xmp coarray on p :: anchored, count
static xmp_lock_t guard:[*];

// Runs on any set of images, whose first is `first` and whose step is `step`.
static void ring(int first, int step) {
  const int own = xmpc_this_image(), size = xmp_num_images();
  for (int image = 0; image < size; image++)
    CHECK(who:[image] == first + image * step);
  mail:[(own + 1) % size] = me;
  xmp_sync_all(NULL);
  CHECK(mail == first + (own + size - 1) % size * step);
  xmp_sync_images_all(NULL);
#pragma xmp lock (guard:[0])
  mail:[0] += 100;
#pragma xmp unlock (guard:[0])
  xmp_sync_images_all(NULL);
  CHECK(own > 0 || mail / 100 == size);
  CHECK(anchored[0]:[0] == 50 && anchored[0]:[images - 1] == 49 + images);
  xmp_atomic_fetch_add(count:[0], 1);
}

static void siblings_meet(void) {
  const int last = images - 1;
#pragma xmp tasks
  {
#pragma xmp task on p[0]
    {
      anchored[1]:[last] = 8;
#pragma xmp image (p)
      xmp_sync_image(last, NULL);
#pragma xmp image (p)
      xmp_sync_all(NULL);
    }
#pragma xmp task on p[1:last]
    {
      if (me == last) {
#pragma xmp image (p)
        xmp_sync_images(1, (int[]){0}, NULL);
        CHECK(anchored[1] == 8);
      }
      int primary[2], current[2];
      xmp_get_primary_image_index(2, (int[]){1, images}, primary, xmp_desc_of(p));
      xmp_get_image_index(2, (int[]){1, images}, current, xmp_desc_of(p));
      CHECK(primary[0] == 1 && primary[1] == images && current[0] == 0 && current[1] == last);
#pragma xmp image (p)
      xmp_sync_all(NULL);
    }
  }
}

void tasks(void) {
  who = me;
  anchored[0] = 50 + me;
  SYNC();
  const int parity = me % 2;
#pragma xmp task on p[parity::2]
  ring(parity, 2);
  SYNC();
#pragma xmp task on p[images - 1:images:-1]
  ring(images - 1, -1);
  SYNC();
  CHECK(count:[0] == 2 * images && who:[right] == right);
  if (images > 1)
    siblings_meet();
}
