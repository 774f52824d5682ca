/* What code built with -fxmp-check asks of the runtime besides. */
#ifndef XMPRT_CHECK_H
#define XMPRT_CHECK_H

#include "../xmprt.h"
#include "loops.h"

#ifdef __cplusplus
extern "C" {
#endif

/* More that a file may register. */
enum {
  XMPRT_REDUCES_SHADOWS = 8, /* so a write to a shadow cell may be explained later */
  XMPRT_NEEDS_CHECKS = 32,
  XMPRT_READS_OUTSIDE_NESTS =
      1024 /* what may be a shadow cell, where the nodes cannot meet first */
};

/* ---- Accesses. Threads may make them at once. ---- */

enum {
  XMPRT_READS = 1,
  XMPRT_WRITES = 2,
  XMPRT_HAS_ALIASES = 4,  /* the array is also used as plain memory, which is not watched */
  XMPRT_READS_UNBOXED = 8 /* of a nest's field: no box tells whether it reads the shadow */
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
  XMPRT_ORDERED = 2,  /* it writes an array and reads its neighbours, so iterations have an order */
  XMPRT_STALE = 4,    /* it has that clause, and so may read old shadow cells */
  XMPRT_LEARNS = 8,   /* all nodes enter it, and it may read a shadow */
  XMPRT_LEARNS_AFTER = 16 /* all nodes call xmprt_end_nest */
};

typedef struct {
  xmprt_field field;
  unsigned uses; /* as an access's flags; reads of an iteration's own element do not count */
} xmprt_nest_field;

/* An access that each iteration of `loop` makes. Its index in each dimension is
 * `bases[base] + factor * i`, where i takes the values of `ranges[loop]`. */
typedef struct {
  const xmprt_site *site;
  int field, loop;
  unsigned flags;
  xmprt_index offset, size;
  int rank;
  struct {
    int loop, factor, base;
  } indices[XMPRT_MAX_RANK];
} xmprt_box_access;

/* A loop's range is this node's part, and is empty if that of a loop around it is. */
typedef struct {
  int count, loop_count, base_count;
  const xmprt_box_access *accesses; /* static */
  const xmprt_range *ranges;
  const xmprt_index *bases;
} xmprt_boxes;

/* Learns what the owners of the shadow cells now hold, and checks the boxes, which may be null.
 * Inside the nest, not all nodes arrive together.
 *
 * Returns the flags for the two calls below. They keep XMPRT_ORDERED only if some node may read a
 * shadow cell; the boxes are then left for the nest to check, element by element. */
unsigned xmprt_enter_nest(const xmprt_site *site, unsigned flags, int count,
                          const xmprt_nest_field *fields, const xmprt_boxes *boxes);
/* At its end, with the fields that it has written. */
void xmprt_end_nest(const xmprt_site *site, unsigned flags, int count,
                    const xmprt_nest_field *fields);
/* For the cleanup attribute. */
void xmprt_leave_nest(const unsigned *flags);

/* In an ordered nest: numbers whose lexicographic order is the serial one. */
void xmprt_check_iteration(xmprt_index a, xmprt_index b, xmprt_index c, xmprt_index d);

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
