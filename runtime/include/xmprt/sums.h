/* Floating-point sums that do not depend on the number of nodes: -fxmp-sums=exact and serial. Only
 * the files that need them include this. */
#ifndef XMPRT_SUMS_H
#define XMPRT_SUMS_H

#include "../xmprt.h"
#include "loops.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Exact sums. A term costs one store; a full buffer is added by vector code.
 *
 *   xmprt_exact_sum sum;
 *   xmprt_exact_clear(&sum);
 *   #pragma omp parallel for reduction(xmprt_exact : sum)
 *   for (...) xmprt_exact_add(&sum, term);
 *
 * runtime/collectives/ExactSum.h rounds the result. ---- */

enum { XMPRT_EXACT_DIGITS = 68, XMPRT_EXACT_BUFFER = 512 };

/* A fixed-point number that spans all doubles. Digit d counts units of 2^(32 d - 1074). */
typedef struct {
  xmprt_index digits[XMPRT_EXACT_DIGITS];
  int uncarried; /* additions since the digits were last below 2^32 */
  unsigned seen; /* the kinds of term that digits cannot show, such as NaN */
} xmprt_exact_total;

/* It has no terms if all its bytes are 0, or after xmprt_exact_clear. */
typedef struct {
  xmprt_exact_total total;
  xmprt_index buffered;
  double terms[XMPRT_EXACT_BUFFER];
} xmprt_exact_sum;

void xmprt_exact_clear(xmprt_exact_sum *sum);
void xmprt_exact_merge(xmprt_exact_sum *into, const xmprt_exact_sum *from);
/* Adds the buffer to the total, and empties it. */
void xmprt_exact_flush(xmprt_exact_sum *sum) __attribute__((__leaf__));

XMPRT_INLINE void xmprt_exact_add(xmprt_exact_sum *sum, double term) {
  xmprt_index buffered = sum->buffered;
  sum->terms[buffered] = term;
  if (__builtin_expect(++buffered == XMPRT_EXACT_BUFFER, 0)) {
    sum->buffered = buffered;
    xmprt_exact_flush(sum);
    buffered = 0;
  }
  sum->buffered = buffered; /* after the call, so that the next term finds it in a register */
}

/* The test above keeps a loop scalar. A loop that is cut into strips needs none:
 *
 *   double *next = xmprt_exact_reserve(&sum, the most terms of the strip);
 *   for (...) *next++ = term;
 *   xmprt_exact_commit(&sum, next); */
XMPRT_INLINE double *xmprt_exact_reserve(xmprt_exact_sum *sum, xmprt_index terms) {
  if (sum->buffered + terms >= XMPRT_EXACT_BUFFER)
    xmprt_exact_flush(sum);
  return sum->terms + sum->buffered;
}
XMPRT_INLINE void xmprt_exact_commit(xmprt_exact_sum *sum, const double *next) {
  sum->buffered = next - sum->terms;
}

/* For generated code, which may follow a `#define double float`. */
typedef double xmprt_double;
__extension__ typedef double _Complex xmprt_complex;

/* `parts` are the real and the imaginary sum. */
XMPRT_INLINE void xmprt_exact_add_complex(xmprt_exact_sum *parts, xmprt_complex term) {
  xmprt_exact_add(parts, __real__ term);
  xmprt_exact_add(parts + 1, __imag__ term);
}

/* The sums of an array's elements. It starts as null, and grows to hold those that get a term. */
typedef struct {
  void *elements;
} xmprt_exact_array;

void xmprt_exact_add_at(xmprt_exact_array *sums, xmprt_index element, double term);
/* Leaves `from` null. */
void xmprt_exact_merge_arrays(xmprt_exact_array *into, xmprt_exact_array *from);

XMPRT_INLINE void xmprt_exact_add_complex_at(xmprt_exact_array *sums, xmprt_index element,
                                             xmprt_complex term) {
  xmprt_exact_add_at(sums, 2 * element, __real__ term);
  xmprt_exact_add_at(sums, 2 * element + 1, __imag__ term);
}

#if defined _OPENMP && !defined __cplusplus
/* clang-format off */
#pragma omp declare reduction(xmprt_exact : xmprt_exact_sum : xmprt_exact_merge(&omp_out, &omp_in)) \
    initializer(xmprt_exact_clear(&omp_priv))
#pragma omp declare reduction(xmprt_exact : xmprt_exact_array : xmprt_exact_merge_arrays(&omp_out, &omp_in)) \
    initializer(omp_priv = {0})
/* clang-format on */
#endif

/* Around a nest, as xmprt_begin_loop_reduction and its partner. For each item, `sums` points to its
 * xmprt_exact_sum, to two of them if it is complex, or to an xmprt_exact_array if it is no scalar.
 * The first call starts them, and the second stores the results. */
void xmprt_begin_exact_sums(xmprt_site *site, int count, const xmprt_reduced *items,
                            const xmprt_ref *on, void *const *sums);
void xmprt_end_exact_sums(xmprt_site *site, int count, const xmprt_reduced *items,
                          const xmprt_ref *on, void *const *sums);

/* ---- Serial sums. The nodes that share a loop run their blocks one after another. ---- */

/* Around a loop over dimension `axis` of the template; `direction` is 1 or -1. The first waits for
 * the running sums. The second passes them on, and then waits for those at the loop's end. */
void xmprt_await_turn(xmprt_site *site, int count, const xmprt_reduced *items, const xmprt_ref *on,
                      int axis, int direction);
void xmprt_pass_turn(xmprt_site *site, int count, const xmprt_reduced *items, const xmprt_ref *on,
                     int axis, int direction);

/* After the nest: gives the results to the nodes that did not run it. */
void xmprt_end_serial_sums(xmprt_site *site, int count, const xmprt_reduced *items,
                           const xmprt_ref *on, int has_run);

#ifdef __cplusplus
}
#endif

#endif
