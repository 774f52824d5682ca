// A program with nothing to divide: it sorts random numbers, and each step needs the one before.
#include "../support/run.h"

static void sift_down(double keys[], int parent, int count) {
  const double key = keys[parent];
  for (int child; (child = 2 * parent + 1) < count; parent = child) {
    if (child + 1 < count && keys[child + 1] > keys[child])
      child++;
    if (keys[child] <= key)
      break;
    keys[parent] = keys[child];
  }
  keys[parent] = key;
}

static void sort(double keys[], int count) {
  for (int parent = count / 2 - 1; parent >= 0; parent--)
    sift_down(keys, parent, count);
  for (int last = count - 1; last > 0; last--) {
    const double greatest = keys[0];
    keys[0] = keys[last];
    keys[last] = greatest;
    sift_down(keys, 0, last);
  }
}

int main(int argc, char **argv) {
  start_program("heapsort", 0);
  if (argc != 3)
    fail("expected the numbers KEYS SORTS");
  const int count = parse_count("KEYS", argv[1], 1, 1 << 29);
  const int sorts = parse_count("SORTS", argv[2], 1, 1000000000);
  double *keys = allocate_rows(count, sizeof *keys);

  const double start = wall_seconds();
  uint32_t random = 1;
  for (int round = 0; round < sorts; round++) {
    for (int at = 0; at < count; at++)
      keys[at] = random = 1664525 * random + 1013904223;
    sort(keys, count);
  }
  say("total seconds: %.6f", wall_seconds() - start);

  uint64_t checksum = 0;
  for (int at = 0; at < count; at++) {
    if (at > 0 && keys[at - 1] > keys[at])
      fail("the keys are out of order at %d", at);
    checksum += checksum_term(at, keys[at]);
  }
  say("median key: %.0f", keys[count / 2]);
  say_checksum(checksum);
  free(keys);
  return 0;
}
