#include "suite.h"

#include <limits.h>
#include <stdbool.h>

enum { ROUNDS = 30, MANY = 300 };

static xmp_lock_t guard:[*], guards[MANY]:[*];
static struct account {
  xmp_lock_t lock;
  long balance;
} accounts[2]:[*];
static int counter:[*], flags[3]:[*], seen:[*], tail:[*], slots[16 * 2 * ROUNDS]:[*];
static unsigned bits:[*];
static long long wide[2]:[*];
static unsigned long mask:[*];

static void locks_exclude(void) {
  for (int round = 0; round < ROUNDS; round++) {
    const int owner = round % images;
#pragma xmp lock (guard:[0])
    counter:[images - 1]++;
#pragma xmp lock (accounts[round % 2]:[owner].lock)
    accounts[round % 2]:[owner].balance += 1;
#pragma xmp unlock (guard:[0]) // not in the order of nesting
#pragma xmp unlock (accounts[round % 2].lock:[owner])
  }
  for (int round = 0; round < ROUNDS; round++) {
    bool acquired = false;
    while (!acquired) {
#pragma xmp lock (guard:[0]) acquired_lock(acquired)
    }
    counter:[images - 1]++;
#pragma xmp unlock (guard:[0])
  }
  SYNC();
  long total = accounts[0].balance + accounts[1].balance;
#pragma xmp reduction(+:total)
  CHECK(counter:[images - 1] == 2 * ROUNDS * images && total == ROUNDS * images);
}

static void locks_report(void) {
  int status[2] = {-1, -1}, acquired = -1;
  for (int i = 0; i < MANY; i++) {
#pragma xmp lock (guards[i])
  }
#pragma xmp lock (guards[1]:[me]) stat(status[0])
#pragma xmp unlock (guard:[right]) stat(status[1])
  CHECK(status[0] == XMP_STAT_LOCKED && status[1] == XMP_STAT_UNLOCKED);
  SYNC();
  if (images > 1) {
#pragma xmp lock (guards[2]:[right]) stat(status[0]) acquired_lock(acquired)
#pragma xmp unlock (guards[2]:[right]) stat(status[1])
    CHECK(!acquired && status[0] == XMP_STAT_SUCCESS && status[1] == XMP_STAT_LOCKED_OTHER_IMAGE);
  }
  SYNC();
  for (int i = 0; i < MANY; i++) {
#pragma xmp unlock (guards[i]:[me]) stat(status[0])
    CHECK(status[0] == XMP_STAT_SUCCESS);
  }
}

static void atoms_are_polled(void) {
  int value = 0;
  seen = 40 + me;
  xmp_atomic_define(flags[2]:[right], seen);
  while (value == 0)
    xmp_atomic_ref(&value, flags[2]);
  CHECK(value == 40 + left);

  slots[0]:[right] = 5;
  xmp_sync_memory(NULL);
  xmp_atomic_define(flags[1], -1);
  do
    xmp_atomic_ref(&seen, flags[1]:[left]);
  while (seen != -1);
  xmp_sync_memory(NULL);
  CHECK(slots[0] == 5);
}

static void atoms_return_what_they_held(void) {
  CHECK(xmp_atomic_swap(wide[1]:[right], 1LL << 40) == 0);
  CHECK(xmp_atomic_fetch_add(wide[1]:[right], -1) == 1LL << 40);
  CHECK(xmp_atomic_cas(wide[1]:[right], 0, 5) == (1LL << 40) - 1);
  CHECK(xmp_atomic_cas(wide[1]:[right], (1LL << 40) - 1, -5) == (1LL << 40) - 1);
  wide[0]:[right] = 8; // an open put comes first
  CHECK(xmp_atomic_fetch_xor(wide[0]:[right], 12) == 8 && wide[0]:[right] == 4);
  CHECK(xmp_atomic_fetch_or(bits, 0xf000000f) == 0 && xmp_atomic_fetch_and(bits, ~1U) == 0xf000000f);
  CHECK(xmp_atomic_fetch_add(bits, 0x10000000) == 0xf000000e && xmp_atomic_swap(bits, 0) == 0xe);
  xmp_atomic_define(flags[0]:[right], INT_MAX);
  xmp_atomic_fetch_add(flags[0]:[right], 1);
  CHECK(xmp_atomic_cas(flags[0]:[right], INT_MIN, -2) == INT_MIN);
  CHECK(sizeof xmp_atomic_fetch_add(bits, 0) == sizeof bits);
  xmp_atomic_fetch_or(mask:[0], 1UL << (40 + me));
  SYNC();
  CHECK(wide[1] == -5 && flags[0] == -2 && mask:[0] == ((1UL << images) - 1) << 40);
}

static void threads_share_a_queue(void) {
  int wrong = 0;
#pragma omp parallel for default(none) shared(tail, slots, me, right) reduction(+ : wrong)
  for (int i = 0; i < ROUNDS; i++) {
    const int pair[] = {me + 1, i}, first = xmp_atomic_fetch_add(tail:[0], 2);
    slots[first:2]:[0] = pair[:];
    wrong += slots[first + 1]:[0] != i;
  }
  SYNC();
  int sum = 0;
  for (int i = 0; me == 0 && i < tail; i++)
    sum += slots[i];
  CHECK(wrong == 0 && tail:[0] == 2 * ROUNDS * images);
  CHECK(me > 0 || sum == images * ROUNDS * (images + 1 + ROUNDS - 1) / 2);
}

void locks_and_atomics(void) {
  locks_exclude();
  locks_report();
  atoms_are_polled();
  SYNC();
  atoms_return_what_they_held();
  threads_share_a_queue();
}
