// Puts, gets, atomic operations and locks, against what MPI's own windows offer. Every image works
// on its right neighbour at once. The strided case is that of Namashivayam's thesis on coarrays
// over OpenSHMEM: 25 x 40 x 50 elements of a cube of 100.
#include "race.h"

#include <stdlib.h>
#include <string.h>
#include <xmp.h>

enum { MEBIBYTE_WORDS = 1 << 17, SIDE = 100 };

static struct memory {
  long word, counter, guarded;
  _Alignas(64) long block[MEBIBYTE_WORDS];
  int cube[SIDE][SIDE][SIDE];
} remote:[*], local, copy;
static xmp_lock_t guard:[*];

static int right;

// One kind of MPI window over a `struct memory`.
struct window {
  MPI_Win handle;
  struct memory *memory;
};

#define REPEAT for (long repetition = 0; repetition < repetitions; repetition++)
#define CONTENDER(name) static void name(__attribute__((unused)) void *context, long repetitions)
#define WINDOW (((struct window *)context)->handle)
#define AT(member) ((char *)&local.member - (char *)&local)

CONTENDER(put_word) {
  REPEAT {
    remote.word:[right] = repetition;
    xmp_sync_memory(NULL);
  }
  require(remote.word:[right] == repetitions - 1, "put", "xmp");
}

CONTENDER(mpi_put_word) {
  REPEAT {
    MPI_Put(&repetition, 1, MPI_LONG, right, AT(word), 1, MPI_LONG, WINDOW);
    MPI_Win_flush(right, WINDOW);
  }
}

CONTENDER(get_word) {
  long sum = 0;
  REPEAT
  sum += remote.block[1]:[right];
  require(sum == repetitions, "get", "xmp");
}

CONTENDER(mpi_get_word) {
  long sum = 0, value;
  REPEAT {
    MPI_Get(&value, 1, MPI_LONG, right, AT(block[1]), 1, MPI_LONG, WINDOW);
    MPI_Win_flush(right, WINDOW);
    sum += value;
  }
  require(sum == repetitions, "get", "mpi");
}

CONTENDER(put_block) {
  REPEAT {
    remote.block[:]:[right] = local.block[:];
    xmp_sync_memory(NULL);
  }
}

CONTENDER(get_block) {
  REPEAT
  copy.block[:] = remote.block[:]:[right];
  require(copy.block[MEBIBYTE_WORDS - 1] == MEBIBYTE_WORDS - 1, "get of a block", "xmp");
}

CONTENDER(copy_block) {
  REPEAT {
    memcpy(copy.block, local.block, sizeof local.block);
    __asm__ volatile("" : : "r"(copy.block) : "memory");
  }
}

CONTENDER(put_strided) {
  REPEAT {
    remote.cube[0:25:4][0:40:2][0:50:2]:[right] = local.cube[0:25:4][0:40:2][0:50:2];
    xmp_sync_memory(NULL);
  }
  require(remote.cube[96][78][98]:[right] == 1 && remote.cube[96][78][97]:[right] == 0,
          "strided put", "xmp");
}

CONTENDER(mpi_put_elements) {
  REPEAT {
    for (int k = 0; k < 100; k += 4)
      for (int j = 0; j < 80; j += 2)
        for (int i = 0; i < 100; i += 2)
          MPI_Put(&local.cube[k][j][i], 1, MPI_INT, right, AT(cube[k][j][i]), 1, MPI_INT, WINDOW);
    MPI_Win_flush(right, WINDOW);
  }
}

CONTENDER(fetch_add) {
  const long before = xmp_atomic_fetch_add(remote.counter:[right], 0);
  REPEAT
  xmp_atomic_fetch_add(remote.counter:[right], 1);
  require(xmp_atomic_fetch_add(remote.counter:[right], 0) == before + repetitions, "add", "xmp");
}

CONTENDER(mpi_fetch_add) {
  const long one = 1;
  long old;
  REPEAT {
    MPI_Fetch_and_op(&one, &old, MPI_LONG, right, AT(counter), MPI_SUM, WINDOW);
    MPI_Win_flush(right, WINDOW);
  }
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

static void mpi_count_on(int rank, MPI_Win window, long repetitions) {
  long value;
  REPEAT {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window);
    MPI_Get(&value, 1, MPI_LONG, rank, AT(guarded), 1, MPI_LONG, window);
    MPI_Win_flush(rank, window);
    value++;
    MPI_Put(&value, 1, MPI_LONG, rank, AT(guarded), 1, MPI_LONG, window);
    MPI_Win_unlock(rank, window);
  }
}

CONTENDER(mpi_count_alone) { mpi_count_on(right, WINDOW, repetitions); }
CONTENDER(mpi_count_together) { mpi_count_on(0, WINDOW, repetitions); }

CONTENDER(sync_all) {
  REPEAT
  xmp_sync_all(NULL);
}

CONTENDER(mpi_barrier) {
  REPEAT
  MPI_Barrier(MPI_COMM_WORLD);
}

static struct window windows[2];
static int window_count;

// A shared window exists only where all ranks are on one host.
static void open_windows(void) {
  MPI_Comm host;
  int residents;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  MPI_Comm_size(host, &residents);
  MPI_Comm_free(&host);
  window_count = residents == xmp_num_images() ? 2 : 1;
  for (int kind = 0; kind < window_count; kind++) {
    struct window *window = &windows[kind];
    (kind ? MPI_Win_allocate_shared : MPI_Win_allocate)(
        sizeof local, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window->memory, &window->handle);
    memcpy((void *)window->memory, &local, sizeof local);
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

typedef void contender_function(void *context, long repetitions);

static void against_windows(const char *name, contender_function *ours, void *context,
                            contender_function *theirs) {
  race(name, 1 + window_count,
       (struct contender[]){{"xmp", ours, context},
                            {"mpi:allocated", theirs, &windows[0]},
                            {"mpi:shared", theirs, &windows[1]}});
}

int main(void) {
  right = (xmpc_this_image() + 1) % xmp_num_images();
  for (int i = 0; i < MEBIBYTE_WORDS; i++)
    local.block[i] = remote.block[i] = i;
  local.cube[:][:][:] = 1;
  open_windows();

  for (int kind = 0; kind < window_count; kind++)
    MPI_Win_lock_all(MPI_MODE_NOCHECK, windows[kind].handle);
  against_windows("8-byte put", put_word, NULL, mpi_put_word);
  against_windows("8-byte get", get_word, NULL, mpi_get_word);
  race("1 MiB put", 2, (struct contender[]){{"xmp", put_block, NULL}, {"memcpy", copy_block, NULL}});
  race("1 MiB get", 2, (struct contender[]){{"xmp", get_block, NULL}, {"memcpy", copy_block, NULL}});
  against_windows("strided 3-D put", put_strided, NULL, mpi_put_elements);
  against_windows("fetch and add", fetch_add, NULL, mpi_fetch_add);
  for (int kind = 0; kind < window_count; kind++)
    MPI_Win_unlock_all(windows[kind].handle);

  against_windows("free lock", count_under_lock, &right, mpi_count_alone);
  against_windows("contended lock", count_under_lock, &(int){0}, mpi_count_together);
  race("barrier", 2, (struct contender[]){{"xmp", sync_all, NULL}, {"mpi", mpi_barrier, NULL}});
  for (int kind = 0; kind < window_count; kind++)
    MPI_Win_free(&windows[kind].handle);
  return 0;
}
