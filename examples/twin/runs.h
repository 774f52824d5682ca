// Copies between evenly spaced runs of bytes, as packing and unpacking a face does.
#pragma once

#include <stddef.h>
#include <string.h>

__attribute__((always_inline)) static inline void copy_each_run(char *restrict to, size_t to_stride,
                                                                const char *restrict from,
                                                                size_t from_stride, size_t runs,
                                                                size_t bytes) {
  for (size_t run = 0; run < runs; run++)
    memcpy(to + run * to_stride, from + run * from_stride, bytes);
}

// Runs of one or two doubles get loops of their own, in which memcpy is a single move.
static inline void copy_runs(char *to, size_t to_stride, const char *from, size_t from_stride,
                             size_t runs, size_t bytes) {
  if (bytes == 8)
    copy_each_run(to, to_stride, from, from_stride, runs, 8);
  else if (bytes == 16)
    copy_each_run(to, to_stride, from, from_stride, runs, 16);
  else
    copy_each_run(to, to_stride, from, from_stride, runs, bytes);
}
