// The whole local view in one program of several files, so that one launch tries all of it.
// ranks: 1 2 3 5
// flags: -fopenmp
// env: OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive XMP_TIMEOUT=60
#include "suite.h"

int me, images, left, right, failures;

long ledger[8]:[*] = {1, 2, 3};
long *const second_entry = &ledger[1];
int paired:[2][*];
int old_style[4];
#pragma xmp coarray old_style : [*]

// Another file has one of this name too.
static int own:[*] = 11;
int farewell:[*];

int main(void) {
  me = xmpc_this_image();
  images = xmp_num_images();
  left = (me + images - 1) % images;
  right = (me + 1) % images;

  CHECK(own:[right] == 11); // initialised before any synchronisation
  void (*const parts[])(void) = {declarations,    expressions,       sections, random_sections,
                                 synchronisation, locks_and_atomics, tasks,    with_other_models};
  for (size_t part = 0; part < sizeof parts / sizeof *parts; part++) {
    parts[part]();
    SYNC();
  }
  CHECK(own == 11 && ledger[7] == 70 + left && old_style[3] == left);

  farewell = 100 + me;
#pragma xmp reduction(+:failures)
  if (me > 0)
    return failures != 0;
  // The others may have reached the end of main.
  for (int repeat = 0; repeat < 20; repeat++)
    for (int image = 0; image < images; image++)
      CHECK(farewell:[image] == 100 + image);
  puts(failures == 0 ? "PASS" : "FAIL");
  return failures != 0;
}
