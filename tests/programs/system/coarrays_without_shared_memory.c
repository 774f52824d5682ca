// Locks and atomic operations, also on an image's own atoms, where coarrays cannot be shared.
// ranks: 2 3
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>
#include <xmp.h>
#define ROUNDS 100
#pragma xmp nodes p[*]
xmp_lock_t guard:[*];
long wide:[*], locked:[*];
int narrow:[*];
char large[64 << 20]:[*];

// Runs before XMP starts.
__attribute__((constructor)) static void prevent_sharing(void) {
  const long mseal = 462; // Linux 6.10; its pages can no more be replaced than hugetlb's
  const long page = sysconf(_SC_PAGESIZE);
  if (!getenv("SEAL") || syscall(mseal, (long)&large[sizeof large - 1] / page * page, page, 0) != 0)
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){32 << 20, 32 << 20});
}

int main(void) {
  for (int round = 0; round < ROUNDS; round++) {
#pragma xmp lock (guard:[0])
    locked:[0] += 1;
#pragma xmp unlock (guard:[0])
    for (long seen = 0, expected = -1; seen != expected;) {
      expected = seen;
      seen = xmp_atomic_cas(wide:[0], expected, expected + 1);
    }
    xmp_atomic_fetch_add(wide:[0], 1);
    for (int seen = 0, expected = -1; seen != expected;) {
      expected = seen;
      seen = xmp_atomic_cas(narrow:[0], expected, expected + 1);
    }
    xmp_atomic_fetch_add(narrow:[0], 1);
  }
  xmp_sync_all(NULL);
  const long total = ROUNDS * xmp_num_images();
  const int wrong = locked:[0] != total || wide:[0] != 2 * total || narrow:[0] != 2 * total;
  xmp_sync_all(NULL);
#pragma xmp task on p[0]
  puts(wrong ? "FAIL" : "PASS");
  return wrong;
}
