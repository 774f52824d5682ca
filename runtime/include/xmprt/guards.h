/* Run-time tests that the nodes, and the threads of a node, keep in step. Only the files that need
 * them include this. */
#ifndef XMPRT_GUARDS_H
#define XMPRT_GUARDS_H

#include "generated.h"

/* Called once by each node of `group`: at a jump out of a divided loop, or else at the loop's end.
 * `stopped` is the iteration of this node's jump and `worked` its last one that changed a result,
 * or XMPRT_NONE. Both are indices times `direction`, which is 1 or -1. `skips` says whether the
 * jump passes a directive by. */
static __inline__ XMPRT_UNUSED void xmprt_test_exits(xmprt_site *site, const xmprt_ref *group,
                                                     int direction, xmprt_index stopped,
                                                     xmprt_index worked, int skips) {
  xmprt_index most[4] = {stopped == XMPRT_NONE ? XMPRT_NONE : -stopped, worked, skips, !skips};
  const xmprt_index count = 4;
  const xmprt_reduced item = {
      XMPRT_MAX, {"exits", 0, most, XMPRT_INT64, sizeof *most, 1, &count, 0}, 0, 0, 0, 0};
  xmprt_end_loop_reduction(site, 1, &item, group);
  if (most[0] != XMPRT_NONE && most[1] > -most[0])
    xmprt_fail(site,
               "one node jumped out of this loop at index %ld, but another went on to index %ld; "
               "find the last index first, by a reduction, and make it the loop's bound",
               (long)(-most[0] * direction), (long)(most[1] * direction));
  if (most[2] && most[3])
    xmprt_fail(site, "some nodes jump out of this loop, past a directive in which the others would "
                     "wait; set a flag, 'break', and reduce the flag");
}

/* Around a directive. `busy` is its own flag. */
static __inline__ XMPRT_UNUSED int *xmprt_enter_alone(const xmprt_site *site, int *busy) {
  if (__atomic_exchange_n(busy, 1, __ATOMIC_ACQUIRE))
    xmprt_fail(site, "several threads run this directive at once; put it outside the parallel "
                     "region, or in 'omp single', 'master' or 'critical'");
  return busy;
}
static __inline__ XMPRT_UNUSED void xmprt_leave_alone(int *const *busy) {
  __atomic_store_n(*busy, 0, __ATOMIC_RELEASE);
}

#endif
