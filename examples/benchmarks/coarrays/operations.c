#include "operations.h"

#include "../../twin/host.h"
#include "../../twin/huge_pages.h"
#include "../../twin/memory.h"
#include "../../twin/reducer.h"

#include <stddef.h>
#include <string.h>

#define REPEAT for (long repetition = 0; repetition < repetitions; repetition++)
#define AT(rank, member) (side->starts[rank] + (MPI_Aint)offsetof(struct memory, member))

// What one contender works on.
struct side {
  const struct memory *local;
  struct memory *mine;
  int right;
  // For MPI's calls.
  MPI_Win window;
  MPI_Aint *starts; // the displacement of each rank's memory
  MPI_Datatype strided;
  // For loads and stores.
  struct memory *theirs, *first;
  long *copy;
  struct reducer *barrier;
};

typedef void operation_function(const struct side *side, long repetitions);

static long get_long(const struct side *side, int rank, MPI_Aint at) {
  long value;
  MPI_Get(&value, 1, MPI_LONG, rank, at, 1, MPI_LONG, side->window);
  MPI_Win_flush(rank, side->window);
  return value;
}

static void mpi_put_word(const struct side *side, long repetitions) {
  REPEAT {
    MPI_Put(&repetition, 1, MPI_LONG, side->right, AT(side->right, word), 1, MPI_LONG,
            side->window);
    MPI_Win_flush(side->right, side->window);
  }
  require(get_long(side, side->right, AT(side->right, word)) == repetitions - 1, "put", "mpi");
}

static void mpi_get_word(const struct side *side, long repetitions) {
  long sum = 0;
  REPEAT
  sum += get_long(side, side->right, AT(side->right, block[1]));
  require(sum == repetitions, "get", "mpi");
}

static void mpi_put_block(const struct side *side, long repetitions) {
  REPEAT {
    MPI_Put(side->local->block, MEBIBYTE_WORDS, MPI_LONG, side->right, AT(side->right, block),
            MEBIBYTE_WORDS, MPI_LONG, side->window);
    MPI_Win_flush(side->right, side->window);
  }
}

static void mpi_get_block(const struct side *side, long repetitions) {
  REPEAT {
    MPI_Get(side->copy, MEBIBYTE_WORDS, MPI_LONG, side->right, AT(side->right, block),
            MEBIBYTE_WORDS, MPI_LONG, side->window);
    MPI_Win_flush(side->right, side->window);
  }
  require(side->copy[MEBIBYTE_WORDS - 1] == MEBIBYTE_WORDS - 1, "get of a block", "mpi");
}

static void mpi_put_strided(const struct side *side, long repetitions) {
  REPEAT {
    MPI_Put(side->local->cube, 1, side->strided, side->right, AT(side->right, cube), 1,
            side->strided, side->window);
    MPI_Win_flush(side->right, side->window);
  }
}

static void mpi_fetch_add(const struct side *side, long repetitions) {
  const long one = 1, before = get_long(side, side->right, AT(side->right, counter));
  long old = 0;
  REPEAT {
    MPI_Fetch_and_op(&one, &old, MPI_LONG, side->right, AT(side->right, counter), MPI_SUM,
                     side->window);
    MPI_Win_flush(side->right, side->window);
  }
  require(old == before + repetitions - 1, "add", "mpi");
}

static void mpi_count_on(const struct side *side, int rank, long repetitions) {
  REPEAT {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, side->window);
    const long value = get_long(side, rank, AT(rank, guarded)) + 1;
    MPI_Put(&value, 1, MPI_LONG, rank, AT(rank, guarded), 1, MPI_LONG, side->window);
    MPI_Win_unlock(rank, side->window);
  }
}

static void mpi_count_alone(const struct side *side, long repetitions) {
  mpi_count_on(side, side->right, repetitions);
}

static void mpi_count_together(const struct side *side, long repetitions) {
  mpi_count_on(side, 0, repetitions);
}

static void mpi_barrier(const struct side *side, long repetitions) {
  (void)side;
  REPEAT
  MPI_Barrier(MPI_COMM_WORLD);
}

// What xmp_sync_memory and MPI_Win_flush promise. On x86 a locked instruction is the cheapest.
static inline void fence(void) {
#ifdef __x86_64__
  __asm__ volatile("lock orl $0, -4(%%rsp)" ::: "memory", "cc");
#else
  atomic_thread_fence(memory_order_seq_cst);
#endif
}

static void store_word(const struct side *side, long repetitions) {
  long *word = &side->theirs->word;
  REPEAT {
    *word = repetition;
    fence();
  }
  require(*word == repetitions - 1, "put", "window");
}

static void load_word(const struct side *side, long repetitions) {
  const volatile long *word = &side->theirs->block[1];
  long sum = 0;
  REPEAT
  sum += *word;
  require(sum == repetitions, "get", "window");
}

static void store_block(const struct side *side, long repetitions) {
  REPEAT {
    memcpy(side->theirs->block, side->local->block, sizeof side->local->block);
    fence();
  }
}

static void load_block(const struct side *side, long repetitions) {
  REPEAT {
    memcpy(side->copy, side->theirs->block, sizeof side->theirs->block);
    atomic_signal_fence(memory_order_seq_cst); // or the compiler would copy only once
  }
  require(side->copy[MEBIBYTE_WORDS - 1] == MEBIBYTE_WORDS - 1, "get of a block", "window");
}

static void store_strided(const struct side *side, long repetitions) {
  struct memory *to = side->theirs;
  const struct memory *from = side->local;
  REPEAT {
    for (int k = 0; k < 100; k += 4)
      for (int j = 0; j < 80; j += 2)
#pragma GCC unroll 50
        for (int i = 0; i < 100; i += 2)
          to->cube[k][j][i] = from->cube[k][j][i];
    fence();
  }
}

static void add_atomically(const struct side *side, long repetitions) {
  long *counter = &side->theirs->counter, old = 0;
  const long before = *counter;
  REPEAT
  old = __atomic_fetch_add(counter, 1, __ATOMIC_SEQ_CST);
  require(old == before + repetitions - 1, "add", "window");
}

// Unlike Penumbra's lock, this one is not fair: its holder may take it again and again.
static void count_under_spin_lock(struct memory *memory, long repetitions) {
  REPEAT {
    while (__atomic_exchange_n(&memory->lock, 1, __ATOMIC_ACQUIRE))
      while (__atomic_load_n(&memory->lock, __ATOMIC_RELAXED))
        ;
    memory->guarded++;
    __atomic_store_n(&memory->lock, 0, __ATOMIC_RELEASE);
  }
}

static void spin_alone(const struct side *side, long repetitions) {
  count_under_spin_lock(side->theirs, repetitions);
}

static void spin_together(const struct side *side, long repetitions) {
  count_under_spin_lock(side->first, repetitions);
}

static void meet_at_counters(const struct side *side, long repetitions) {
  REPEAT
  reduce_double(side->barrier, 0, MPI_SUM);
}

static const struct {
  operation_function *by_calls, *by_processor;
} functions[OPERATIONS] = {[PUT_WORD] = {mpi_put_word, store_word},
                           [GET_WORD] = {mpi_get_word, load_word},
                           [PUT_BLOCK] = {mpi_put_block, store_block},
                           [GET_BLOCK] = {mpi_get_block, load_block},
                           [PUT_STRIDED] = {mpi_put_strided, store_strided},
                           [FETCH_ADD] = {mpi_fetch_add, add_atomically},
                           [COUNT_ALONE] = {mpi_count_alone, spin_alone},
                           [COUNT_TOGETHER] = {mpi_count_together, spin_together},
                           [BARRIER] = {mpi_barrier, meet_at_counters}};

// All but the first are tried only on one host.
enum kind { ALLOCATED_WINDOW, SHARED_WINDOW, LOADS_AND_STORES, KINDS };

static MPI_Datatype create_strided_type(void) {
  MPI_Datatype row, plane, cube;
  MPI_Type_vector(50, 1, 2, MPI_INT, &row);
  MPI_Type_create_hvector(40, 1, 2 * sizeof(int[SIDE]), row, &plane);
  MPI_Type_create_hvector(25, 1, 4 * sizeof(int[SIDE][SIDE]), plane, &cube);
  MPI_Type_commit(&cube);
  MPI_Type_free(&row);
  MPI_Type_free(&plane);
  return cube;
}

// Leaves room around the memory, so that it can start on a cache line and lie in whole huge pages.
static void open_window(struct side *side, enum kind kind, int ranks) {
  const size_t bytes = sizeof *side->mine + 2 * (size_t)HUGE_PAGE + 64;
  char *base;
  (kind == SHARED_WINDOW ? MPI_Win_allocate_shared : MPI_Win_allocate)(
      (MPI_Aint)bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, (void *)&base, &side->window);
  request_huge_pages(base, bytes);
  free_at_finalize(side->window);
  const MPI_Aint start = HUGE_PAGE + (MPI_Aint)(-(uintptr_t)base % 64);
  side->mine = memset(base + start, 0, sizeof *side->mine);
  side->starts = allocate_field(ranks, sizeof start);
  MPI_Allgather(&start, 1, MPI_AINT, side->starts, 1, MPI_AINT, MPI_COMM_WORLD);
}

static struct side open_side(enum kind kind, const struct memory *local) {
  int rank, ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  struct side side = {.local = local,
                      .right = (rank + 1) % ranks,
                      .copy = allocate_field(MEBIBYTE_WORDS, sizeof(long))};
  if (kind == LOADS_AND_STORES) {
    side.mine = allocate_shared_field(1, sizeof *side.mine);
    side.theirs = counterpart(side.mine, side.right);
    side.first = counterpart(side.mine, 0);
    side.barrier = create_reducer(true);
  } else {
    open_window(&side, kind, ranks);
    side.strided = create_strided_type();
  }
  fill_block(side.mine);
  MPI_Barrier(MPI_COMM_WORLD);
  return side;
}

struct entry {
  operation_function *function;
  const struct side *side;
  long repetitions; // so far
};

static void run(void *context, long repetitions) {
  struct entry *entry = context;
  entry->function(entry->side, repetitions);
  entry->repetitions += repetitions;
}

// What a rank cannot check while the others still run.
static bool left_right_answer(enum operation operation, const struct entry *entry) {
  struct memory *mine = entry->side->mine;
  int rank, ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const long counted = mine->guarded;
  mine->guarded = 0;
  switch (operation) {
  case PUT_BLOCK:
    return memcmp(mine->block, entry->side->local->block, sizeof mine->block) == 0;
  case PUT_STRIDED:
    return received_strided_put(mine);
  case COUNT_ALONE:
    return counted == entry->repetitions;
  case COUNT_TOGETHER:
    return counted == (rank == 0 ? ranks * entry->repetitions : 0);
  default:
    return true;
  }
}

void race_operation(const char *name, enum operation operation, struct contender ours,
                    const struct memory *local) {
  static const char *const names[KINDS] = {"mpi:allocated", "mpi:shared", "window"};
  static struct side sides[KINDS];
  if (!case_is_wanted(name))
    return;
  const int kinds = all_on_one_host() ? KINDS : 1;
  const bool locks_all = operation != COUNT_ALONE && operation != COUNT_TOGETHER;
  struct entry entries[KINDS];
  struct contender contenders[1 + KINDS] = {ours};
  for (int kind = 0; kind < kinds; kind++) {
    if (!sides[kind].mine)
      sides[kind] = open_side(kind, local);
    const bool calls = kind != LOADS_AND_STORES;
    entries[kind] = (struct entry){
        calls ? functions[operation].by_calls : functions[operation].by_processor, &sides[kind], 0};
    contenders[1 + kind] = (struct contender){names[kind], run, &entries[kind]};
    if (operation == PUT_BLOCK && contender_is_wanted(names[kind]))
      memset(sides[kind].mine->block, 0, sizeof local->block);
    if (calls && locks_all)
      MPI_Win_lock_all(MPI_MODE_NOCHECK, sides[kind].window);
  }
  race(name, 1 + kinds, contenders);
  for (int kind = 0; kind < kinds; kind++) {
    if (kind != LOADS_AND_STORES && locks_all)
      MPI_Win_unlock_all(sides[kind].window);
    MPI_Barrier(MPI_COMM_WORLD);
    if (contender_is_wanted(names[kind]))
      require(left_right_answer(operation, &entries[kind]), name, names[kind]);
  }
  MPI_Barrier(MPI_COMM_WORLD);
}
