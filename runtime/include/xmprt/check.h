/* What code built with -fxmp-check asks of the runtime besides. */
#ifndef XMPRT_CHECK_H
#define XMPRT_CHECK_H

#include "../xmprt.h"

#ifdef __cplusplus
extern "C" {
#endif

/* More that a file may register. */
enum {
  XMPRT_REDUCES_SHADOWS = 8,    /* so a write to a shadow cell may be explained later */
  XMPRT_RECEIVES_MESSAGES = 16, /* with MPI, so a check must not wait where the program would not */
  XMPRT_NEEDS_CHECKS = 32
};

/* ---- Accesses. Threads may make them at once. ---- */

enum {
  XMPRT_READS = 1,
  XMPRT_WRITES = 2,
  XMPRT_HAS_ALIASES = 4 /* the array is also used as plain memory, which is not watched */
};

typedef struct {
  const xmprt_site *site;
  xmprt_field field;
  unsigned flags;
  xmprt_index offset, size; /* of the member within the element, in bytes */
} xmprt_access;

/* Returns where the element is stored. */
xmprt_index xmprt_check_element(const xmprt_access *access, const xmprt_index *indices);

/* The same for `count` elements, `step` apart along one dimension. */
void xmprt_check_run(const xmprt_access *access, const xmprt_index *first, int dimension,
                     xmprt_index count, xmprt_index step);

/* For a variable that some async directive names. */
void xmprt_check_local(const xmprt_site *site, unsigned flags, const volatile void *address);

/* ---- Loop nests and array assignments ---- */

enum {
  XMPRT_RESHAPED = 1, /* by expand or margin, so it may write shadow cells */
  XMPRT_STALE = 4,    /* it has that clause, and so may read old shadow cells */
  XMPRT_ORDERED = 2   /* it writes an array and reads its neighbours, so iterations have an order */
};

/* Returns `flags`, for the cleanup attribute that leaves. Inside, not all nodes arrive together. */
unsigned xmprt_enter_nest(unsigned flags);
void xmprt_leave_nest(const unsigned *flags);

/* In an ordered nest: numbers whose lexicographic order is the serial one. */
void xmprt_check_iteration(xmprt_index a, xmprt_index b, xmprt_index c, xmprt_index d);

/* Before and after a nest: learns what the owners of the shadow cells now hold. Collective, except
 * inside a nest, where it does nothing. */
void xmprt_check_shadows(const xmprt_site *site, int count, const xmprt_field *fields,
                         unsigned flags);

/* ---- The directives, as in xmprt.h ---- */

void xmprt_checked_reflect(xmprt_site *site, int count, const xmprt_field *fields,
                           const xmprt_width *widths, unsigned flags, xmprt_index async);
void xmprt_checked_reduce_shadow(xmprt_site *site, int count, const xmprt_field *fields,
                                 const xmprt_width *widths, unsigned flags, xmprt_index async);
void xmprt_checked_reduction(xmprt_site *site, int count, const xmprt_reduced *items,
                             const xmprt_ref *on, xmprt_index async);
void xmprt_checked_end_loop_reduction(xmprt_site *site, int count, const xmprt_reduced *items,
                                      const xmprt_ref *on);
void xmprt_checked_bcast(xmprt_site *site, int count, const xmprt_operand *variables,
                         const xmprt_ref *from, const xmprt_ref *on, xmprt_index async);
void xmprt_checked_barrier(xmprt_site *site, const xmprt_ref *on);
void xmprt_checked_gmove(xmprt_site *site, const xmprt_operand *left, const xmprt_operand *right,
                         xmprt_gmove_mode mode, xmprt_index async);

#ifdef __cplusplus
}
#endif

#endif
