// Copies of an n x n square of doubles, for the baselines of the transpose. Strides are those of
// the rows. Rows start on cache lines, and n is a multiple of LINE_DOUBLES.
#pragma once

#include <stdbool.h>

enum { LINE_DOUBLES = 8 };

struct square_copy {
  bool transposes;
  bool streams; // writes round the cache, where the processor can
};

void copy_square(struct square_copy how, double *restrict to, long to_stride,
                 const double *restrict from, long from_stride, long n);
