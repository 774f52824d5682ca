// A coarray is an ordinary C object.
#include "suite.h"

#include <complex.h>
#include <stdint.h>
#include <string.h>

#define SIDE 2
#define COARRAY(type, name) static type name:[*]

static int own:[*] = 22;
COARRAY(short, by_macro);
static double halo[4][64]:[*], scratch[64], second:[*] = 2.5;
static double *const into_halo = &halo[1][2];
static struct point {
  char tag;
  double x[3];
} here:[*] = {'h', {1, 2, 3}}, path[3]:[*];
static union {
  int whole;
  char bytes[4];
} overlay:[*];
static enum colour { RED, GREEN } colour:[*] = GREEN;
static const int table[]:[*] = {5, 6, 7};
static volatile int signal:[*];
static _Alignas(256) char aligned[3]:[*];
static double complex wave:[*];
static _Bool truth:[*];
static char *text:[*];
static int restricted[restrict 5]:[*];
static float all_zeros[1 << 16]:[*] = {0};
static int cell:[SIDE][*], cube[2]:[2][1 + 1][*];
static long u[9], v[9] = {[8] = 9}, plain;
#pragma xmp coarray u, v : [*]
static int grid[3];
#pragma xmp coarray grid : [SIDE][*]

static int hidden(int own) {
  const double halo = 0.5;
  return own + (int)(2 * halo);
}

static void keep_their_c_meaning(void) {
  CHECK(sizeof halo == 4 * 64 * sizeof(double) && sizeof scratch == sizeof halo[0]);
  CHECK(sizeof(halo[0]:[right]) == sizeof scratch && sizeof(by_macro:[images + 5]) == 2);
  CHECK((uintptr_t)aligned % 256 == 0 && hidden(1) == 2 && plain == 0);
  CHECK(own:[left] == 22 && second:[left] == 2.5 && colour:[left] == GREEN && v[8]:[left] == 9);
  CHECK(table[2]:[left] == 7 && all_zeros[60000]:[left] == 0 && here:[left].x[2] == 3);
  CHECK(ledger[2]:[right] == 3 && *second_entry == 2);
  SYNC();

  halo[1][2]:[right] = me + 0.5;
  ledger[1]:[right] = 10 + me;
  ledger[7]:[right] = 70 + me;
  old_style[3]:[right] = me;
  memset(u, 1, sizeof u);
  SYNC();
  CHECK(*into_halo == left + 0.5 && *second_entry == 10 + left);
  CHECK(u[8]:[right] == 0x0101010101010101);
}

static void have_any_type(void) {
  const struct point mine = {'m', {me, me + 1, me + 2}};
  path[1]:[right] = mine;
  overlay.bytes[1]:[right] = 1;
  wave:[right] = me + 2 * I;
  truth:[right] = 0.25;
  by_macro:[right] = -3;
  signal:[right] = 4;
  text:[right] = NULL;
  restricted[4]:[right] = 6;
  SYNC();
  const struct point fetched = path[1]:[right];
  CHECK(fetched.tag == 'm' && fetched.x[2] == me + 2 && path[1].x[0] == left && path[2].tag == 0);
  CHECK(overlay.bytes[1] == 1 && wave == left + 2 * I && truth == 1 && by_macro == -3);
  CHECK(signal == 4 && !text && restricted[4] == 6);
}

static void count_the_first_codimension_fastest(void) {
  paired = cell = cube[1] = grid[2] = me;
  SYNC();
  for (int image = 0; image < images; image++) {
    CHECK(cell:[image % 2][image / 2] == image && grid[2]:[image % 2][image / 2] == image);
    CHECK(paired:[image % 2][image / 2] == image);
    CHECK(cube[1]:[image % 2][image / 2 % 2][image / 4] == image);
  }
}

void declarations(void) {
  keep_their_c_meaning();
  have_any_type();
  count_the_first_codimension_fastest();
}
