/* The triplets of an array assignment, which generated code runs as a nest over element numbers. */
#ifndef XMPRT_SECTIONS_H
#define XMPRT_SECTIONS_H

#include "loops.h"

/* `[first:length:step]` of a dimension that runs over [lower, end). `first` and `length` may be
 * XMPRT_NONE, and so may `end` if `length` is not. */
XMPRT_INLINE xmprt_range xmprt_triplet(const xmprt_site *site, const char *name, xmprt_index first,
                                       xmprt_index length, xmprt_index step, xmprt_index lower,
                                       xmprt_index end) {
  if (step == 0)
    xmprt_fail(site, "a section of '%s' has step 0", name);
  if (first == XMPRT_NONE)
    first = lower;
  if (length == XMPRT_NONE)
    return xmprt_make_range(first, step > 0 ? end : lower - 1, step);
  if (length < 0)
    xmprt_fail(site, "a section of '%s' has length %ld", name, length);
  return xmprt_make_range(first, first + length * step, step);
}

/* The same for the template of an `array` directive; in round notation `bound` is the last index.
 */
XMPRT_INLINE xmprt_range xmprt_template_triplet(xmprt_owner owner, xmprt_index first,
                                                xmprt_index bound, xmprt_index step, int round) {
  xmprt_range range =
      xmprt_triplet(owner.site, owner.of->object.name, first, round ? XMPRT_NONE : bound, step,
                    owner.axis.lower, owner.axis.end);
  if (round && bound != XMPRT_NONE)
    range.xmp_end = bound + (step > 0 ? 1 : -1);
  return range;
}

/* Returns `section`, which must stay inside [lower, end). */
XMPRT_INLINE xmprt_range xmprt_inside(const xmprt_site *site, const char *name, xmprt_range section,
                                      xmprt_index lower, xmprt_index end) {
  const xmprt_index first = section.xmp_first, last = xmprt_last(section);
  if (!xmprt_is_empty(section) && (xmprt_min(first, last) < lower || xmprt_max(first, last) >= end))
    xmprt_fail(site, "the section from %ld to %ld is outside '%s', which runs from %ld to %ld here",
               first, last, name, lower, end - 1);
  return section;
}

XMPRT_INLINE void xmprt_require_length(const xmprt_site *site, const char *name,
                                       xmprt_range section, xmprt_range left) {
  if (xmprt_length(section) != xmprt_length(left))
    xmprt_fail(site,
               "shapes differ: a section of '%s' has %ld elements where the left side has %ld",
               name, xmprt_length(section), xmprt_length(left));
}

/* The numbers, from 0, of the section's elements. */
XMPRT_INLINE xmprt_range xmprt_all_elements(xmprt_range section) {
  return xmprt_make_range(0, xmprt_length(section), 1);
}

/* The first `left` many elements of `section`: programs name more of a template than they use. */
XMPRT_INLINE xmprt_range xmprt_as_long_as(xmprt_owner owner, xmprt_range section,
                                          xmprt_range left) {
  if (xmprt_length(section) < xmprt_length(left))
    xmprt_require_length(owner.site, owner.of->object.name, section, left);
  section.xmp_end = xmprt_nth(section, xmprt_length(left));
  return section;
}

/* The numbers of the elements that lie in this node's block. */
XMPRT_INLINE xmprt_range xmprt_block_elements(xmprt_owner owner, xmprt_range section) {
  const xmprt_range part = xmprt_block_part(owner, section);
  const xmprt_index first = (part.xmp_first - section.xmp_first) / section.xmp_step;
  return xmprt_make_range(first, first + xmprt_length(part), 1);
}

#endif
