// A coindexed reference stands wherever a variable may.
#include "suite.h"

#include <assert.h>
#include <tgmath.h>

#define AT(array, i, image) (array[i]):[image]
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

static int n:[*], next:[*], counts[8]:[*];
static unsigned char narrow:[*];
static double x[4]:[*];
static struct record {
  int id;
  struct {
    double weight[3];
  } inner;
} record:[*], records[2]:[*];
static struct bulk {
  long cells[1 << 18];
} bulk:[*], other_bulk:[*];

static int twice(int value) { return 2 * value; }

static void loads(void) {
  n = 10 + me;
  next = right;
  for (int i = 0; i < 4; i++)
    x[i] = 100 * me + i * i;
  SYNC();
  const int initialised = n:[right], list[] = {n:[left], [2] = n:[me]};
  CHECK(initialised == 10 + right && list[0] == 10 + left && list[2] == 10 + me);
  CHECK(twice(n:[right]) == 20 + 2 * right && -n:[right] == -initialised && !!n:[right]);
  CHECK((me >= 0 ? n:[left] : n:[images]) == 10 + left && (me < 0 ? n:[-1] : n:[me]) == n);
  CHECK(n:[next:[left]] == n && n:[me > 100 ? 0 : right] == initialised);
  CHECK(x[n:[0] - 8]:[right] == 100 * right + 4 && AT(x, 3, left) == 100 * left + 9);
  CHECK(sqrt(x[2]:[0]) == 2 && LARGER(x[1]:[0], x[3]:[0]) == 9);
  CHECK(n:[(size_t)right] == initialised && n:[(char)right] == initialised);
  assert(n:[right] == 10 + right);
  double automatic[n:[0]];
  __typeof__(n:[0]) same = sizeof automatic / sizeof *automatic;
  CHECK(same == 10 && _Generic(x[0]:[0], double: 1, default: 0));
  int turns = 0;
  for (int i = n:[0]; i < n:[0] + 3; i++)
    turns++;
  switch (n:[0]) {
  case 10:
    CHECK(turns == 3);
    break;
  default:
    CHECK(0);
  }
  __asm__("" : [kept] "+r"(turns) : [read] "r"(n:[0]));
  SYNC();
}

static int set_right_to(int value) { return n:[right] = value; }

// Only this image touches its right neighbour, so it must see its own accesses in order.
static void stores(void) {
  int calls = 0;
  // The call comes before the whole of `+=`, and not between its get and its put.
  CHECK((n:[right] += set_right_to(20)) == 40 && (n:[right] -= (narrow:[right] += 3)) == 37);
  CHECK((n:[right] = 7.9) == 7 && n:[right] == 7);
  CHECK((n:[right] += 5) == 12 && (n:[right] *= 1.5) == 18 && (n:[right] >>= 1) == 9);
  CHECK(n:[right]++ == 9 && ++n:[right] == 11 && (n:[right])-- == 11 && --(n:[right]) == 9);
  CHECK((narrow:[right] = 300 + calls) == 44 && (narrow:[right] -= 45) == 255);
  counts[0]:[right] = counts[1]:[right] = n:[right] % 5;
  counts[2 + calls++]:[right] |= 6;
  counts[3]:[(calls++, right)]++;
  for (counts[4]:[right] = 0; counts[4]:[right] < 3; counts[4]:[right]++)
    counts[5]:[right] = counts[4]:[right];
  for (int i = 0; i < 200; i++)
    counts[6]:[right] = i;
  if (calls == 2)
    counts[7]:[right] = 1;
  else
    counts[7]:[right] = 2;
  SYNC();
  const int expected[] = {4, 4, 6, 1, 3, 2, 199, 1};
  for (int i = 0; i < 8; i++)
    CHECK(counts[i] == expected[i]);
  CHECK(n == 9 && narrow == 255);

  n:[me] = -1;
  CHECK(n == -1);
  n = -2;
  CHECK(n:[me] == -2);
}

static void structs(void) {
  record:[right].id = me;
  record.inner.weight[1]:[right] = 1.5;
  record:[right].inner.weight[1] += 1;
  records[1]:[right] = record:[right];
  bulk.cells[12345] = me;
  SYNC();
  CHECK(record.id == left && records[1].id == left && records[1].inner.weight[1] == 2.5);
  other_bulk:[right] = bulk;
  SYNC();
  static struct bulk copy;
  copy = other_bulk:[right];
  CHECK(other_bulk.cells[12345] == left && copy.cells[12345] == me);
  SYNC();
  other_bulk:[right] = bulk:[left];
  SYNC();
  CHECK(other_bulk.cells[12345] == (left + images - 1) % images);
}

void expressions(void) {
  loads();
  stores();
  structs();
}
