// A distributed hash table that counts keys. Each image holds some of the buckets, and any image
// updates any bucket under that bucket's lock, without its owner's help.
#include "../support/annotated.h"

#include <inttypes.h>

enum { BUCKETS = 1 << 15, SLOTS = 7 };

struct entry {
  int64_t key, count; // a free one has a count of 0
};

static struct entry table[BUCKETS][SLOTS]:[*];
static xmp_lock_t guards[BUCKETS]:[*];

static const char usage[] = "usage: dht KEYS UPDATES\n"
                            "  counts UPDATES random draws, among all images, from KEYS keys";

static int64_t key_of(int update, int keys) { return (int64_t)(checksum_term(update, 1) % keys); }

// Returns false if the bucket is full of other keys.
static bool count_in_bucket(int64_t key, int image, int bucket) {
  struct entry entries[SLOTS];
  int slot = 0;
#pragma xmp lock (guards[bucket]:[image])
  entries[:] = table[bucket][:]:[image];
  while (slot < SLOTS && entries[slot].count > 0 && entries[slot].key != key)
    slot++;
  if (slot < SLOTS)
    table[bucket][slot]:[image] = (struct entry){key, entries[slot].count + 1};
#pragma xmp unlock (guards[bucket]:[image])
  return slot < SLOTS;
}

static int owner_of(int64_t key) { return (int)((checksum_term(key, 2) >> 32) % xmp_num_images()); }

static void count(int64_t key) {
  const int first = (int)(checksum_term(key, 2) % BUCKETS);
  for (int probe = 0; probe < BUCKETS; probe++)
    if (count_in_bucket(key, owner_of(key), (first + probe) % BUCKETS))
      return;
  fail("the table of image %d is full: it has %d slots", owner_of(key), BUCKETS * SLOTS);
}

// Compares this image's buckets with a serial count, and returns their share of the checksum.
static uint64_t verify(int keys, int updates) {
  int *expected = calloc(keys, sizeof *expected);
  if (!expected)
    fail("cannot allocate counts for %d keys", keys);
  for (int update = 0; update < updates; update++)
    expected[key_of(update, keys)]++;
  uint64_t checksum = 0;
  for (int bucket = 0; bucket < BUCKETS; bucket++)
    for (int slot = 0; slot < SLOTS && table[bucket][slot].count > 0; slot++) {
      const struct entry entry = table[bucket][slot];
      if (entry.count != expected[entry.key])
        fail("key %" PRId64 " was counted %" PRId64 " times, not %d", entry.key, entry.count,
             expected[entry.key]);
      expected[entry.key] = 0;
      checksum += checksum_term(entry.key, (double)entry.count);
    }
  for (int key = 0; key < keys; key++)
    if (expected[key] != 0 && owner_of(key) == xmpc_this_image())
      fail("key %d is missing", key);
  free(expected);
  return checksum;
}

int main(int argc, char **argv) {
  start_program("dht", xmpc_this_image());
  if (explained_usage(argc, argv, usage))
    return 0;
  if (argc != 3)
    fail("expected the numbers of keys and of updates\n%s", usage);
  const int keys = parse_count("KEYS", argv[1], 1, 1000000000);
  const int updates = parse_count("UPDATES", argv[2], 1, 1000000000);

  const double start = start_timing();
  begin_exchange();
  for (int update = xmpc_this_image(); update < updates; update += xmp_num_images())
    count(key_of(update, keys));
  xmp_sync_all(NULL);
  end_exchange();
  const double seconds = finish_timing(start);

  uint64_t checksum = verify(keys, updates);
#pragma xmp reduction(+:checksum)
  say("updates per second: %.0f", updates / seconds);
  say("counts verified: %d", updates);
  say("checksum: %016" PRIx64, checksum);
  return 0;
}
