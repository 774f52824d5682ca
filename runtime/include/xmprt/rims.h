/* Deep halos for inferred shadows. One exchange fills the layers of several steps, and the nests
 * recompute the rim: the layers beyond the block whose inputs are still valid. */
#ifndef XMPRT_RIMS_H
#define XMPRT_RIMS_H

#include "kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The state of one run of a time loop. It starts as zeros. */
typedef struct {
  xmprt_index layers; /* of all the loop's arrays, that are valid */
  int is_deep;        /* so this step needs no other exchange */
  int is_off;         /* for the rest of the run */
  int is_verified;    /* all nodes have the same scalars */
} xmprt_rim;

/* How many steps one exchange may serve. It is 1 unless XMP_HALO_DEPTH says otherwise, or the job
 * spans hosts and the blocks are small. Local, and the same on all nodes. */
int xmprt_most_halo_depth(const xmprt_template *on, xmprt_index cell_elements);

XMPRT_INLINE xmprt_width xmprt_width_with_room(xmprt_index below, xmprt_index above, int depth,
                                               xmprt_index step_layers) {
  const xmprt_index room = depth > 1 ? depth * step_layers : 0;
  xmprt_width width = {0, 0, 0};
  width.below = xmprt_max(below, room);
  width.above = xmprt_max(above, room);
  return width;
}

/* At the top of each step. Returns whether xmprt_fill_rim must follow. Both are collective. */
int xmprt_wants_rim(const xmprt_site *site, xmprt_rim *rim, const xmprt_template *on,
                    int most_depth, xmprt_index step_layers);
void xmprt_fill_rim(xmprt_site *site, xmprt_rim *rim, int count, const xmprt_field *fields,
                    int scalar_count, const xmprt_plain_read *scalars);

/* Before a nest that reads so many layers away. Returns 0 if it must make its own exchange. */
XMPRT_INLINE int xmprt_use_rim(xmprt_rim *rim, xmprt_index layers) {
  rim->layers -= rim->is_deep ? layers : 0;
  return rim->is_deep;
}

XMPRT_INLINE xmprt_owner xmprt_with_rim(xmprt_owner owner, const xmprt_rim *rim) {
  if (owner.axis.own_first < owner.axis.own_end) {
    owner.axis.own_first -= rim->layers;
    owner.axis.own_end += rim->layers;
  }
  return owner;
}

#ifdef __cplusplus
}
#endif

#endif
