#define _GNU_SOURCE // for mremap's flags
#include "memory.h"

#include "host.h"
#include "huge_pages.h"
#include "tile.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { CACHE_LINE = 64, PAGE = 4096, STAGGER = 23 * CACHE_LINE, SMALLEST_CHUNK = 4 * HUGE_PAGE };
enum { COLLAPSE = 25 }; // MADV_COLLAPSE, which glibc names only since 2.37

// One mapping or window, from which fields are cut in order.
struct chunk {
  struct chunk *older;
  char *start;
  size_t bytes, used;
  char *starts[]; // of a window, by rank on the host
};

struct pool {
  void (*map)(struct chunk *chunk); // sets the starts
  struct chunk *newest;
  size_t fields;
};

static bool wants_huge_pages(void) {
  const char *pages = getenv("TWIN_PAGES");
  if (pages && strcmp(pages, "huge") != 0 && strcmp(pages, "small") != 0)
    abort_twin("TWIN_PAGES must be huge or small, not '%s'", pages);
  return !pages || strcmp(pages, "huge") == 0;
}

// MPI does not say where in its file a window lies.
static uintptr_t offset_in_file(const void *shared) {
  FILE *maps = fopen("/proc/self/maps", "r");
  if (!maps)
    abort_twin("cannot read /proc/self/maps");
  const uintptr_t address = (uintptr_t)shared;
  uintptr_t start = 0, end = 0, offset = 0;
  while (end <= address && fscanf(maps, "%" SCNxPTR "-%" SCNxPTR " %*s %" SCNxPTR "%*[^\n]", &start,
                                  &end, &offset) == 3)
    ;
  fclose(maps);
  return offset + (address - start);
}

// A huge page must be aligned both in the file and in the address space, and MPI maps its file at
// any address. So this maps the same bytes a second time, at a fitting one.
static char *map_aligned(char *shared, size_t bytes) {
  const size_t lead = (uintptr_t)shared % (size_t)sysconf(_SC_PAGESIZE);
  char *room = map_huge_pages(bytes + HUGE_PAGE);
  if (!room)
    abort_twin("cannot map %zu bytes", bytes);
  char *aligned = room + offset_in_file(shared) % HUGE_PAGE;
  // This fails for private memory, which MPI may use for a window, and which needs no such help.
  // UCX replaces the C library's mremap with one that loses the new address.
  if (syscall(SYS_mremap, shared - lead, 0L, lead + bytes, (long)(MREMAP_MAYMOVE | MREMAP_FIXED),
              aligned - lead) == -1)
    return shared;
  return aligned;
}

// Most systems ignore MADV_HUGEPAGE on shared memory. MADV_COLLAPSE (Linux 6.1) works whatever the
// policy, given one small page in each huge one.
static void collapse(char *start, const char *end) {
  if (!wants_huge_pages())
    return;
  for (char *page = start + -(uintptr_t)start % HUGE_PAGE; page + HUGE_PAGE <= end;
       page += HUGE_PAGE) {
    __atomic_fetch_or((volatile char *)page, 0, __ATOMIC_RELAXED);
    madvise(page, HUGE_PAGE, COLLAPSE);
  }
}

void request_huge_pages(void *window_base, size_t bytes) {
  char *aligned = map_aligned(window_base, bytes);
  collapse(aligned, aligned + bytes);
}

static void map_private(struct chunk *chunk) {
  chunk->start = map_huge_pages(chunk->bytes);
  if (!chunk->start)
    abort_twin("cannot allocate %zu bytes", chunk->bytes);
  if (!wants_huge_pages())
    madvise(chunk->start, chunk->bytes, MADV_NOHUGEPAGE);
}

static void map_shared(struct chunk *chunk) {
  if (host_size() == 1) {
    map_private(chunk);
    chunk->starts[0] = chunk->start;
    return;
  }
  MPI_Win window;
  char *base;
  MPI_Win_allocate_shared((MPI_Aint)(chunk->bytes + HUGE_PAGE), 1, MPI_INFO_NULL, host_ranks(),
                          (void *)&base, &window);
  free_at_finalize(window);
  const int lead = (int)(-offset_in_file(base) % HUGE_PAGE);
  chunk->start = map_aligned(base + lead, chunk->bytes);

  int leads[host_size()];
  MPI_Allgather(&lead, 1, MPI_INT, leads, 1, MPI_INT, host_ranks());
  for (int rank = 0; rank < host_size(); rank++) {
    MPI_Aint bytes;
    int unit;
    char *theirs;
    MPI_Win_shared_query(window, rank, &bytes, &unit, (void *)&theirs);
    chunk->starts[rank] =
        theirs == base ? chunk->start : map_aligned(theirs + leads[rank], chunk->bytes);
  }
}

static struct pool private_pool = {.map = map_private}, shared_pool = {.map = map_shared};

static char *cut_field(struct pool *pool, size_t bytes) {
  const size_t stagger = pool->fields++ * STAGGER % PAGE;
  const size_t span = round_up(stagger + bytes + 1, PAGE);
  struct chunk *chunk = pool->newest;
  if (!chunk || span > chunk->bytes - chunk->used) {
    chunk = malloc(sizeof *chunk + (pool == &shared_pool ? host_size() : 0) * sizeof(char *));
    if (!chunk)
      abort_twin("out of memory");
    *chunk = (struct chunk){.older = pool->newest, .bytes = round_up(span, SMALLEST_CHUNK)};
    pool->map(chunk);
    pool->newest = chunk;
  }
  chunk->used += span;
  return chunk->start + chunk->used - span + stagger;
}

static size_t field_bytes(size_t count, size_t element_bytes) {
  size_t bytes;
  if (__builtin_mul_overflow(count, element_bytes, &bytes) || bytes > PTRDIFF_MAX / 2)
    abort_twin("cannot allocate %zu elements of %zu bytes", count, element_bytes);
  return bytes;
}

void *allocate_field(size_t count, size_t element_bytes) {
  return cut_field(&private_pool, field_bytes(count, element_bytes));
}

// All ranks cut the largest size, so that a field has the same offset in each one's part.
void *allocate_shared_field(size_t count, size_t element_bytes) {
  int64_t bytes = (int64_t)field_bytes(count, element_bytes);
  MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_INT64_T, MPI_MAX, host_ranks());
  char *field = cut_field(&shared_pool, (size_t)bytes);
  const struct chunk *chunk = shared_pool.newest;
  collapse(field - (uintptr_t)field % HUGE_PAGE, chunk->start + round_up(chunk->used, HUGE_PAGE));
  memset(field, 0, (size_t)bytes); // MPI does not promise zeros
  MPI_Barrier(host_ranks());
  return field;
}

void *counterpart(const void *mine, int host_rank) {
  for (const struct chunk *chunk = shared_pool.newest; chunk; chunk = chunk->older) {
    const size_t offset = (uintptr_t)mine - (uintptr_t)chunk->start;
    if (offset < chunk->used)
      return chunk->starts[host_rank] + offset;
  }
  abort_twin("%p is not in a shared field", mine);
}

static size_t padding_of(const struct pool *pool) {
  size_t bytes = 0;
  for (const struct chunk *chunk = pool->newest; chunk; chunk = chunk->older)
    bytes += -chunk->used % HUGE_PAGE;
  return bytes;
}

double padding_mebibytes(void) {
  return wants_huge_pages()
             ? (double)(padding_of(&private_pool) + padding_of(&shared_pool)) / 0x1p20
             : 0;
}
