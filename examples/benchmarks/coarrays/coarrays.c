// Puts, gets, atomic operations and locks, against the same by hand. Every image works on its right
// neighbour at once. The strided case is that of Namashivayam's thesis on coarrays over OpenSHMEM:
// 25 x 40 x 50 elements of a cube of 100.
#include "../../twin/memory.h"
#include "operations.h"

#include <xmp.h>

static struct memory remote:[*], *local, *copy;
static xmp_lock_t guard:[*];

static int right;

#define REPEAT for (long repetition = 0; repetition < repetitions; repetition++)
#define CONTENDER(name) static void name(__attribute__((unused)) void *context, long repetitions)

CONTENDER(put_word) {
  REPEAT {
    remote.word:[right] = repetition;
    xmp_sync_memory(NULL);
  }
  require(remote.word:[right] == repetitions - 1, "put", "xmp");
}

CONTENDER(get_word) {
  long sum = 0;
  REPEAT
  sum += remote.block[1]:[right];
  require(sum == repetitions, "get", "xmp");
}

CONTENDER(put_block) {
  REPEAT {
    remote.block[:]:[right] = local->block[:];
    xmp_sync_memory(NULL);
  }
}

CONTENDER(get_block) {
  REPEAT
  copy->block[:] = remote.block[:]:[right];
  require(copy->block[MEBIBYTE_WORDS - 1] == MEBIBYTE_WORDS - 1, "get of a block", "xmp");
}

CONTENDER(put_strided) {
  REPEAT {
    remote.cube[0:25:4][0:40:2][0:50:2]:[right] = local->cube[0:25:4][0:40:2][0:50:2];
    xmp_sync_memory(NULL);
  }
  require(remote.cube[96][78][98]:[right] == 1 && remote.cube[96][78][97]:[right] == 0,
          "strided put", "xmp");
}

CONTENDER(fetch_add) {
  const long before = xmp_atomic_fetch_add(remote.counter:[right], 0);
  REPEAT
  xmp_atomic_fetch_add(remote.counter:[right], 1);
  require(xmp_atomic_fetch_add(remote.counter:[right], 0) == before + repetitions, "add", "xmp");
}

// `context` points at the image whose counter is raised.
CONTENDER(count_under_lock) {
  const int image = *(int *)context;
  REPEAT {
#pragma xmp lock (guard:[image])
    remote.guarded:[image]++;
#pragma xmp unlock (guard:[image])
  }
}

CONTENDER(sync_all) {
  REPEAT
  xmp_sync_all(NULL);
}

static void against_hand(const char *name, enum operation operation,
                         void (*ours)(void *context, long repetitions), void *context) {
  race_operation(name, operation, (struct contender){"xmp", ours, context}, local);
}

int main(void) {
  right = (xmpc_this_image() + 1) % xmp_num_images();
  local = allocate_field(1, sizeof *local);
  copy = allocate_field(1, sizeof *copy);
  fill_block(local);
  fill_block(&remote);
  local->cube[:][:][:] = 1;

  against_hand("8-byte put", PUT_WORD, put_word, NULL);
  against_hand("8-byte get", GET_WORD, get_word, NULL);
  against_hand("1 MiB put", PUT_BLOCK, put_block, NULL);
  against_hand("1 MiB get", GET_BLOCK, get_block, NULL);
  against_hand("strided 3-D put", PUT_STRIDED, put_strided, NULL);
  against_hand("fetch and add", FETCH_ADD, fetch_add, NULL);
  against_hand("free lock", COUNT_ALONE, count_under_lock, &right);
  against_hand("contended lock", COUNT_TOGETHER, count_under_lock, &(int){0});
  against_hand("barrier", BARRIER, sync_all, NULL);
  return 0;
}
