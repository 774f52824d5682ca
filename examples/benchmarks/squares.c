#include "squares.h"

#include <string.h>
#ifdef __SSE2__
#include <immintrin.h>
#endif

typedef double line __attribute__((vector_size(LINE_DOUBLES * sizeof(double)), may_alias));

#define INLINE __attribute__((always_inline)) static inline

INLINE void store_line(double *to, const line *values, bool streams) {
#if defined __AVX512F__
  if (streams) {
    _mm512_stream_pd(to, *values);
    return;
  }
#elif defined __SSE2__
  if (streams) {
#pragma GCC unroll 4
    for (int k = 0; k < LINE_DOUBLES; k += 2)
      _mm_stream_pd(to + k, (__m128d){(*values)[k], (*values)[k + 1]});
    return;
  }
#endif
  (void)streams;
  *(line *)to = *values;
}

// Reads and writes each cache line in one go, so it does not matter that all the lines of a block
// compete for one cache set, as they do at a stride of 2^k. Three perfect shuffles transpose it.
INLINE void transpose_block(double *to, long to_stride, const double *from, long from_stride,
                            bool streams) {
  line lines[4][LINE_DOUBLES];
#pragma GCC unroll 8
  for (int i = 0; i < LINE_DOUBLES; i++)
    lines[0][i] = *(const line *)(from + i * from_stride);
#pragma GCC unroll 3
  for (int pass = 0; pass < 3; pass++)
#pragma GCC unroll 4
    for (int i = 0; i < LINE_DOUBLES / 2; i++) {
      const line a = lines[pass][i], b = lines[pass][i + LINE_DOUBLES / 2];
#ifdef __AVX512F__
      lines[pass + 1][2 * i] = __builtin_shufflevector(a, b, 0, 8, 1, 9, 2, 10, 3, 11);
      lines[pass + 1][2 * i + 1] = __builtin_shufflevector(a, b, 4, 12, 5, 13, 6, 14, 7, 15);
#else // the compiler picks narrower shuffles
      lines[pass + 1][2 * i] = (line){a[0], b[0], a[1], b[1], a[2], b[2], a[3], b[3]};
      lines[pass + 1][2 * i + 1] = (line){a[4], b[4], a[5], b[5], a[6], b[6], a[7], b[7]};
#endif
    }
#pragma GCC unroll 8
  for (int i = 0; i < LINE_DOUBLES; i++)
    store_line(to + i * to_stride, &lines[3][i], streams);
}

// Follows eight rows at a time of the side that goes through the cache, which the processor then
// prefetches: the source's if stores stream, and otherwise the target's.
INLINE void transpose(double *to, long to_stride, const double *from, long from_stride, long n,
                      bool streams) {
  for (long outer = 0; outer < n; outer += LINE_DOUBLES)
    for (long inner = 0; inner < n; inner += LINE_DOUBLES) {
      const long row = streams ? inner : outer, column = streams ? outer : inner;
      transpose_block(to + row * to_stride + column, to_stride, from + column * from_stride + row,
                      from_stride, streams);
    }
}

void copy_square(struct square_copy how, double *restrict to, long to_stride,
                 const double *restrict from, long from_stride, long n) {
  if (how.transposes && how.streams)
    transpose(to, to_stride, from, from_stride, n, true);
  else if (how.transposes)
    transpose(to, to_stride, from, from_stride, n, false);
  else if (how.streams)
    for (long i = 0; i < n; i++)
      for (long j = 0; j < n; j += LINE_DOUBLES)
        store_line(to + i * to_stride + j, (const line *)(from + i * from_stride + j), true);
  else
    for (long i = 0; i < n; i++)
      memcpy(to + i * to_stride, from + i * from_stride, (size_t)n * sizeof *to);
#ifdef __SSE2__
  _mm_sfence();
#endif
}
