/* What code built with -fxmp-auto-reflect or -fxmp-optimize asks of the runtime besides. */
#ifndef XMPRT_OPTIMIZE_H
#define XMPRT_OPTIMIZE_H

#include "../xmprt.h"
#include "loops.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Exchanges ---- */

enum { XMPRT_EXACT = 4 }; /* a face does not carry the sender's shadow where a width is 0 */

/* The clauses of a reflect, for one array. */
typedef struct {
  const xmprt_width *widths;
  unsigned flags;
} xmprt_halo;

/* As xmprt_reflect. If `is_done` is not null, it runs only if that is 0, and sets it. */
void xmprt_exchange(xmprt_site *site, int count, const xmprt_field *fields, const xmprt_halo *halos,
                    int *is_done, xmprt_index async);
void xmprt_checked_exchange(xmprt_site *site, int count, const xmprt_field *fields,
                            const xmprt_halo *halos, int *is_done, xmprt_index async);

/* ---- Pipelines. Collective over the executing nodes. ---- */

/* An array that a sweep updates in place. */
typedef struct {
  xmprt_field field;
  xmprt_halo halo;       /* the cells that mirror earlier iterations */
  int dimension;         /* that the cut loop runs along */
  xmprt_index low, high; /* that subscript of each store, less the loop's variable */
} xmprt_swept_array;

typedef struct xmprt_pipeline xmprt_pipeline;

/* Cuts a loop's serial range into blocks. Unless `may_tune`, they are the same in each run. */
xmprt_pipeline *xmprt_begin_pipeline(const xmprt_site *site, xmprt_range range, int count,
                                     const xmprt_swept_array *arrays, int may_tune);
/* Sends what the last block wrote, and receives what the next will read. Returns 0 at the end. */
int xmprt_next_block(xmprt_pipeline *pipeline);
xmprt_range xmprt_current_block(const xmprt_pipeline *pipeline);

/* ---- Inferred halos. All local. ---- */

/* Whether the template's indices from `low` to `high` lie in several blocks. */
int xmprt_is_split(const xmprt_template *of, int axis, xmprt_index low, xmprt_index high);

/* Fails unless the dimension has that extent and, if so asked, spans the template's. */
void xmprt_require_period(const xmprt_site *site, xmprt_field field, int dimension,
                          xmprt_index period, int spans_template);

/* Fails if the two are one storage and `may_meet`. */
void xmprt_require_apart(const xmprt_site *site, xmprt_field written, xmprt_field read,
                         int may_meet);

void xmprt_fail_assumption(const xmprt_site *site, const char *message)
    __attribute__((__noreturn__, __cold__));

/* Whether the pointer is into what this node stores of the array. */
int xmprt_points_into(xmprt_field field, const volatile void *pointer);

/* Before a stencil that adds to those layers of the shadow, and before a reduce_shadow of those
 * widths. Each sets to zero the sides that hold no uncollected sums. If the program does that
 * itself, `clears` is 0, and they do so only if an exchange has filled the shadow since. */
void xmprt_begin_sums(const xmprt_site *site, xmprt_field field, const xmprt_width *widths,
                      int clears);
void xmprt_collect_sums(const xmprt_site *site, xmprt_field field, const xmprt_width *widths,
                        int clears);
/* Before an exchange. Fails if that would overwrite uncollected sums. */
void xmprt_require_collected(const xmprt_site *site, xmprt_field field);

/* Around a nest that calls other files, with the arrays that were exchanged for it. The run stops
 * if a function reads the shadow of one whose edge is also written, or unless the list
 * `is_complete`, of one that is not on it. Threads may call these. */
int xmprt_begin_watch(const xmprt_site *site, int is_complete);
void xmprt_watch(xmprt_field field, int is_written);
void xmprt_end_watch(const int *unused);

typedef enum {
  XMPRT_WRITES_EDGE,
  XMPRT_READS_SHARED_SHADOW,
  XMPRT_READS_PRIVATE_SHADOW /* which no other file can have exchanged */
} xmprt_edge_use;
void xmprt_note_edge(const xmprt_site *site, xmprt_field field, xmprt_edge_use use);

/* Returns the index, and notes its use unless it lies more than `margin` inside the block. */
XMPRT_INLINE xmprt_index xmprt_watched_index(xmprt_index index, const xmprt_site *site,
                                             xmprt_field field, int dimension,
                                             const xmprt_template *with, int axis,
                                             xmprt_index margin, xmprt_edge_use use) {
  const xmprt_index at = index + xmprt_align_offset(field.array, dimension, with, axis);
  if ((at < with->axes[axis].own_first + margin || at >= with->axes[axis].own_end - margin) &&
      index >= 0 && index < xmprt_extent(field.array, dimension))
    xmprt_note_edge(site, field, use);
  return index;
}

/* The index, or its periodic image, that lies in this node's block or in those layers round it. */
XMPRT_INLINE xmprt_index xmprt_stored_image(xmprt_index index, const xmprt_array *array,
                                            int dimension, const xmprt_template *with, int axis,
                                            xmprt_index below, xmprt_index above) {
  const xmprt_index at = index + xmprt_align_offset(array, dimension, with, axis);
  const int turns =
      (at < with->axes[axis].own_first - below) - (at >= with->axes[axis].own_end + above);
  return index + turns * xmprt_extent(array, dimension);
}

#ifdef __cplusplus
}
#endif

#endif
