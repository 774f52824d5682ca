// Private memory in transparent huge pages. Needs no MPI and no library.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

static inline size_t round_up(size_t bytes, size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

// Zeroed memory that starts on a huge page and lasts until the program ends, or null.
static inline char *map_huge_pages(size_t bytes) {
  bytes = round_up(bytes, HUGE_PAGE);
  char *memory =
      mmap(NULL, bytes + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    return NULL;
  memory += -(uintptr_t)memory % HUGE_PAGE;
  madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}
