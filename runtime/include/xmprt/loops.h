/* Which iterations this node runs, and where an element is stored.
 *
 * A distributed loop is often an inner one, so all of this is inline and local: with a literal step
 * it folds to a minimum, a maximum and the test that the loop stays inside its template. That test
 * is its only branch, because gcc moves arithmetic out of an outer loop, but not branches. */
#ifndef XMPRT_LOOPS_H
#define XMPRT_LOOPS_H

#include "descriptors.h"

/* With nothing to fold it away, forced inlining would only make a build several times slower.
 * But OpenACC can call no function that is not declared a routine. */
#if defined __OPTIMIZE__ || defined _OPENACC
#define XMPRT_INLINE static __inline__ __attribute__((__always_inline__, __unused__))
#else
#define XMPRT_INLINE static __inline__ __attribute__((__unused__))
#endif

#define XMPRT_FAILURE static __attribute__((__noreturn__, __cold__, __noinline__, __unused__)) void

/* ---- Arithmetic ---- */

XMPRT_INLINE xmprt_index xmprt_min(xmprt_index a, xmprt_index b) { return a < b ? a : b; }
XMPRT_INLINE xmprt_index xmprt_max(xmprt_index a, xmprt_index b) { return a > b ? a : b; }

XMPRT_INLINE xmprt_index xmprt_floor(long double x) {
  return (xmprt_index)x - ((long double)(xmprt_index)x > x);
}
XMPRT_INLINE xmprt_index xmprt_ceil(long double x) { return -xmprt_floor(-x); }

/* The extent of a variable-length array, from its size and that of its element. */
XMPRT_INLINE xmprt_index xmprt_count_of(__SIZE_TYPE__ whole, __SIZE_TYPE__ part) {
  return part ? (xmprt_index)whole / (xmprt_index)part : 0;
}

/* ---- Local sections ---- */

XMPRT_INLINE xmprt_index xmprt_origin(const xmprt_array *array) { return array->origin; }

XMPRT_INLINE xmprt_index xmprt_stride(const xmprt_array *array, int dimension) {
  return array->dimensions[dimension].stride;
}

XMPRT_INLINE xmprt_index xmprt_extent(const xmprt_array *array, int dimension) {
  return array->dimensions[dimension].extent;
}

/* The part of the origin that the first `count` dimensions make. */
XMPRT_INLINE xmprt_index xmprt_row_origin(const xmprt_array *array, int count) {
  xmprt_index origin = 0;
  while (count-- > 0)
    origin += array->dimensions[count].first * array->dimensions[count].stride;
  return origin;
}

XMPRT_INLINE xmprt_index xmprt_cyclic_shift(const xmprt_array *array, int dimension) {
  return array->dimensions[dimension].shift;
}
XMPRT_INLINE xmprt_index xmprt_cyclic_width(const xmprt_array *array, int dimension) {
  return array->dimensions[dimension].width;
}
XMPRT_INLINE xmprt_index xmprt_cyclic_period(const xmprt_array *array, int dimension) {
  return array->dimensions[dimension].period;
}

XMPRT_INLINE xmprt_index xmprt_position_in_cycle(xmprt_index shift, xmprt_index width,
                                                 xmprt_index period, xmprt_index index) {
  return (index + shift) / period * width + (index + shift) % width;
}

XMPRT_INLINE xmprt_index xmprt_cyclic_position(const xmprt_array *array, int dimension,
                                               xmprt_index index) {
  const xmprt_dimension *along = &array->dimensions[dimension];
  return xmprt_position_in_cycle(along->shift, along->width, along->period, index);
}

/* ---- Ranges: xmp_first, xmp_first + xmp_step, ..., stopping short of xmp_end ---- */

typedef struct {
  xmprt_index xmp_first, xmp_end, xmp_step;
} xmprt_range;

XMPRT_INLINE xmprt_range xmprt_make_range(xmprt_index first, xmprt_index end, xmprt_index step) {
  xmprt_range range;
  range.xmp_first = first;
  range.xmp_end = end;
  range.xmp_step = step;
  return range;
}

XMPRT_INLINE int xmprt_is_empty(xmprt_range range) {
  return range.xmp_step > 0 ? range.xmp_first >= range.xmp_end : range.xmp_first <= range.xmp_end;
}

XMPRT_INLINE xmprt_index xmprt_length(xmprt_range range) {
  if (xmprt_is_empty(range))
    return 0;
  return (range.xmp_end - range.xmp_first - (range.xmp_step > 0 ? 1 : -1)) / range.xmp_step + 1;
}

XMPRT_INLINE xmprt_index xmprt_nth(xmprt_range range, xmprt_index n) {
  return range.xmp_first + n * range.xmp_step;
}

/* The turns from `first` to below `end`, counted from 0. It ends no later than the whole range
 * does. */
XMPRT_INLINE xmprt_range xmprt_slice_of(xmprt_range range, xmprt_index first, xmprt_index end) {
  return xmprt_make_range(xmprt_nth(range, first),
                          xmprt_nth(range, end - 1) + (range.xmp_step > 0 ? 1 : -1),
                          range.xmp_step);
}

/* The variable's value after the serial loop. */
XMPRT_INLINE xmprt_index xmprt_after(xmprt_range range) {
  return xmprt_nth(range, xmprt_length(range));
}

/* Of a range that is not empty. */
XMPRT_INLINE xmprt_index xmprt_last(xmprt_range range) {
  const xmprt_index reach = range.xmp_end - range.xmp_first - (range.xmp_step > 0 ? 1 : -1);
  return range.xmp_first + reach / range.xmp_step * range.xmp_step;
}

/* The least and one past the greatest value that the bounds allow, whichever way the loop runs. */
XMPRT_INLINE xmprt_index xmprt_low(xmprt_range range) {
  return range.xmp_step > 0 ? range.xmp_first : range.xmp_end + 1;
}
XMPRT_INLINE xmprt_index xmprt_high(xmprt_range range) {
  return range.xmp_step > 0 ? range.xmp_end : range.xmp_first + 1;
}

XMPRT_INLINE int xmprt_spans(xmprt_range range, xmprt_index index) {
  return xmprt_low(range) <= index && index < xmprt_high(range);
}

XMPRT_INLINE int xmprt_is_on_step(xmprt_range range, xmprt_index index) {
  return (index - range.xmp_first) % range.xmp_step == 0;
}

/* A serial loop whose condition says that it counts up (`direction` 1) or down (-1). Without a
 * site, one that would never end counts as empty. */
XMPRT_INLINE xmprt_range xmprt_serial(const xmprt_site *site, xmprt_index first, xmprt_index end,
                                      xmprt_index step, int direction) {
  if (step * direction > 0)
    return xmprt_make_range(first, end, step);
  if (site && (end - first) * direction > 0)
    xmprt_fail(site, "the loop from %ld has step %ld and never reaches its bound", first, step);
  return xmprt_make_range(first, first, direction);
}

/* A serial loop whose condition is `!=`. `bits` is the width of an unsigned variable, or else 0:
 * counting down, such a variable takes its largest value for -1. The site is as above. */
XMPRT_INLINE xmprt_range xmprt_until(const xmprt_site *site, xmprt_index first, xmprt_index end,
                                     xmprt_index step, int bits) {
  const xmprt_index largest = (xmprt_index)(((__UINT64_TYPE__)1 << bits) - 1);
  if (bits > 0 && step < 0) {
    first = first == largest ? -1 : first;
    end = end == largest ? -1 : end;
  }
  if ((end - first) % step == 0 && (end - first) / step >= 0)
    return xmprt_make_range(first, end, step);
  if (site)
    xmprt_fail(site, "the loop from %ld has step %ld and never meets its bound %ld", first, step,
               end);
  return xmprt_make_range(first, first, step);
}

/* Of `for (i = first; i < bound; i--)` with an unsigned comparison, in which -1 is the largest. */
XMPRT_INLINE xmprt_index xmprt_end_by_wrapping(xmprt_index first, xmprt_index bound) {
  return (__UINT64_TYPE__)first < (__UINT64_TYPE__)bound ? -1 : first;
}

/* Empty if it starts below `lowest`, where an unsigned comparison sees a huge number. */
XMPRT_INLINE xmprt_range xmprt_unless_below(xmprt_range range, xmprt_index lowest) {
  range.xmp_end = range.xmp_first < lowest ? range.xmp_first : range.xmp_end;
  return range;
}

/* The values in [low, high) that lie on the range's steps, continued both ways. An empty result
 * ends where it starts, so it stays empty in the loop variable's type. */
XMPRT_INLINE xmprt_range xmprt_within(xmprt_range range, xmprt_index low, xmprt_index high) {
  const xmprt_index step = range.xmp_step, from = step > 0 ? low : high - 1;
  const xmprt_index past = (range.xmp_first - from) % step;
  const xmprt_index first = from + (past != 0 && (past < 0) != (step < 0) ? past + step : past);
  return xmprt_make_range(first, step > 0 ? xmprt_max(first, high) : xmprt_min(first, low - 1),
                          step);
}

/* ---- One dimension of a template, in terms of a loop variable or an array's subscript ---- */

typedef struct {
  const xmprt_site *site;
  const xmprt_template *of;
  int dimension;
  xmprt_index offset; /* template index = variable + offset */
  xmprt_axis axis;    /* with the offset taken out */
} xmprt_owner;

XMPRT_FAILURE xmprt_fail_unfixed(const xmprt_site *site, const xmprt_template *of) {
  if (!of)
    xmprt_fail(site, "the template does not exist yet: XMP has not started, or a jump passed its "
                     "directive");
  xmprt_fail(site, "template '%s' is not fixed: run template_fix first", of->object.name);
}

XMPRT_FAILURE xmprt_fail_outside(const xmprt_site *site, const xmprt_template *of, int dimension,
                                 xmprt_index index) {
  xmprt_fail(site, "index %ld is outside template '%s', which runs from %ld to %ld here", index,
             of->object.name, of->axes[dimension].lower, of->axes[dimension].end - 1);
}

XMPRT_INLINE xmprt_owner xmprt_owner_of(const xmprt_site *site, const xmprt_template *of,
                                        int dimension, xmprt_index offset) {
  xmprt_owner owner;
  if (!of || !of->fixed)
    xmprt_fail_unfixed(site, of);
  owner.site = site;
  owner.of = of;
  owner.offset = offset;
  owner.dimension = dimension;
  owner.axis = of->axes[dimension];
  owner.axis.lower -= offset;
  owner.axis.end -= offset;
  owner.axis.own_first -= offset;
  owner.axis.own_end -= offset;
  return owner;
}

XMPRT_INLINE xmprt_index xmprt_align_offset(const xmprt_array *array, int dimension,
                                            const xmprt_template *of, int axis) {
  return array->dimensions[dimension].shift + of->axes[axis].lower;
}

XMPRT_INLINE void xmprt_require_index(xmprt_owner owner, xmprt_index index) {
  if (index < owner.axis.lower || index >= owner.axis.end)
    xmprt_fail_outside(owner.site, owner.of, owner.dimension, index + owner.offset);
}

XMPRT_INLINE void xmprt_require_range(xmprt_owner owner, xmprt_range range) {
  const xmprt_index first = range.xmp_first, last = xmprt_last(range);
  const xmprt_index least = range.xmp_step > 0 ? first : last,
                    most = range.xmp_step > 0 ? last : first;
  if (((least < owner.axis.lower) | (most >= owner.axis.end)) & !xmprt_is_empty(range))
    xmprt_fail_outside(owner.site, owner.of, owner.dimension,
                       (least < owner.axis.lower ? least : most) + owner.offset);
}

/* ---- block, gblock and `*` ---- */

/* `holds` is `owns` without the test that can fail, so a device may run it. */
XMPRT_INLINE int xmprt_block_holds(xmprt_owner owner, xmprt_index index) {
  return owner.axis.own_first <= index && index < owner.axis.own_end;
}

XMPRT_INLINE int xmprt_block_owns(xmprt_owner owner, xmprt_index index) {
  xmprt_require_index(owner, index);
  return xmprt_block_holds(owner, index);
}

/* This node's part of the loop, moved outward by `below` and `above`. */
XMPRT_INLINE xmprt_range xmprt_expanded_part(xmprt_owner owner, xmprt_range loop, xmprt_index below,
                                             xmprt_index above, int unbound) {
  const int runs = (owner.axis.own_first < owner.axis.own_end) & !xmprt_is_empty(loop);
  xmprt_index low = xmprt_max(xmprt_low(loop), owner.axis.own_first) - below;
  xmprt_index high = xmprt_min(xmprt_high(loop), owner.axis.own_end) + above;
  xmprt_require_range(owner, loop);
  high = low + (high - low) * runs;
  if (!unbound) {
    low = xmprt_max(low, xmprt_low(loop));
    high = xmprt_min(high, xmprt_high(loop));
  }
  return xmprt_within(loop, low, high);
}

XMPRT_INLINE xmprt_range xmprt_block_part(xmprt_owner owner, xmprt_range loop) {
  xmprt_require_range(owner, loop);
  return xmprt_within(loop, xmprt_max(xmprt_low(loop), owner.axis.own_first),
                      xmprt_min(xmprt_high(loop), owner.axis.own_end));
}

/* ---- margin. Outer loops run over the hull of the plain and the expanded part. The innermost runs
 * over their symmetric difference, which has two pieces. That keeps the serial order. ---- */

XMPRT_INLINE xmprt_range xmprt_hull(xmprt_range a, xmprt_range b) {
  if (xmprt_is_empty(a) || xmprt_is_empty(b))
    return xmprt_is_empty(a) ? b : a;
  return xmprt_within(a, xmprt_min(xmprt_low(a), xmprt_low(b)),
                      xmprt_max(xmprt_high(a), xmprt_high(b)));
}

/* `in_a` and `in_b` say whether the outer loops are inside each of the two iteration spaces. */
XMPRT_INLINE xmprt_range xmprt_margin_piece(xmprt_range a, int in_a, xmprt_range b, int in_b,
                                            int piece) {
  xmprt_index inner_low, inner_high;
  in_a = in_a && !xmprt_is_empty(a);
  in_b = in_b && !xmprt_is_empty(b);
  if (!in_a || !in_b)
    return piece == 0 && (in_a || in_b) ? (in_a ? a : b) : xmprt_within(a, 0, 0);
  inner_low = xmprt_max(xmprt_low(a), xmprt_low(b));
  inner_high = xmprt_min(xmprt_high(a), xmprt_high(b));
  if ((piece == 0) == (a.xmp_step > 0))
    return xmprt_within(a, xmprt_min(xmprt_low(a), xmprt_low(b)), xmprt_min(inner_low, inner_high));
  return xmprt_within(a, xmprt_max(inner_low, inner_high), xmprt_max(xmprt_high(a), xmprt_high(b)));
}

/* ---- cyclic(n). The loop counts positions among this node's indices, which are what arrays are
 * stored by, so that it vectorises as a block loop does. ---- */

/* How many of this node's indices lie below `index`. */
XMPRT_INLINE xmprt_index xmprt_owned_below(xmprt_owner owner, xmprt_index index) {
  const xmprt_index x = xmprt_min(index, owner.axis.own_end) - owner.axis.own_first;
  if (x <= 0)
    return 0;
  return x / owner.axis.period * owner.axis.width +
         xmprt_min(x % owner.axis.period, owner.axis.width);
}

/* `width` is the literal n where the translator knows it, or 0. */
XMPRT_INLINE xmprt_index xmprt_cyclic_index(xmprt_owner owner, xmprt_index width,
                                            xmprt_index position) {
  const __UINT64_TYPE__ n = (__UINT64_TYPE__)(width ? width : owner.axis.width);
  const __UINT64_TYPE__ at = (__UINT64_TYPE__)position;
  return owner.axis.own_first + (xmprt_index)(at / n) * owner.axis.period + (xmprt_index)(at % n);
}

XMPRT_INLINE int xmprt_cyclic_holds(xmprt_owner owner, xmprt_index index) {
  return xmprt_block_holds(owner, index) &&
         (index - owner.axis.own_first) % owner.axis.period < owner.axis.width;
}

XMPRT_INLINE int xmprt_cyclic_owns(xmprt_owner owner, xmprt_index index) {
  xmprt_require_index(owner, index);
  return xmprt_cyclic_holds(owner, index);
}

/* The first n >= `from` for which this node owns xmprt_nth(range, n), or the range's length. */
XMPRT_INLINE xmprt_index xmprt_next_owned(xmprt_owner owner, xmprt_range range, xmprt_index from) {
  const xmprt_index length = xmprt_length(range), step = range.xmp_step;
  while (from < length && !xmprt_cyclic_owns(owner, xmprt_nth(range, from))) {
    const xmprt_index index = xmprt_nth(range, from);
    const xmprt_index position = xmprt_owned_below(owner, index) - (step < 0);
    if (position < 0 || owner.axis.own_first >= owner.axis.own_end)
      return length;
    from += xmprt_length(xmprt_make_range(index, xmprt_cyclic_index(owner, 0, position), step));
  }
  return xmprt_min(from, length);
}

XMPRT_INLINE xmprt_index xmprt_count_owned(xmprt_owner owner, xmprt_range range) {
  xmprt_index count = 0, n = xmprt_next_owned(owner, range, 0);
  for (; n < xmprt_length(range); n = xmprt_next_owned(owner, range, n + 1))
    count++;
  return count;
}

/* Positions, not indices. For a step of 1 either way, or for blocks of 1. */
XMPRT_INLINE xmprt_range xmprt_cyclic_part(xmprt_owner owner, xmprt_range loop) {
  const xmprt_index step = loop.xmp_step, direction = step > 0 ? 1 : -1;
  const xmprt_index low = xmprt_owned_below(owner, xmprt_low(loop));
  const xmprt_index high = xmprt_owned_below(owner, xmprt_high(loop));
  xmprt_range part =
      xmprt_make_range(step > 0 ? low : high - 1, step > 0 ? high : low - 1, direction);
  xmprt_require_range(owner, loop);
  if (step != direction && owner.axis.width == 1 && low < high) {
    /* Owners repeat within one period of iterations, so two hits give the pattern. */
    const xmprt_index reach = xmprt_min(xmprt_length(loop), 2 * owner.axis.period);
    const xmprt_range start = xmprt_make_range(loop.xmp_first, xmprt_nth(loop, reach), step);
    const xmprt_index first = xmprt_next_owned(owner, start, 0);
    const xmprt_index second = xmprt_next_owned(owner, start, first + 1);
    part.xmp_first =
        first < reach ? xmprt_owned_below(owner, xmprt_nth(loop, first)) : part.xmp_end;
    part.xmp_step = second < reach ? (second - first) * step / owner.axis.period : direction * high;
  }
  return part;
}

/* Otherwise iterations form no regular pattern. The loop tries either this node's positions or the
 * serial loop's indices, whichever are fewer. */
XMPRT_INLINE int xmprt_is_sparse(xmprt_owner owner, xmprt_range loop) {
  return xmprt_max(loop.xmp_step, -loop.xmp_step) > owner.axis.period / owner.axis.width;
}

XMPRT_INLINE xmprt_range xmprt_cyclic_tries(xmprt_owner owner, xmprt_range loop) {
  const xmprt_range positions = xmprt_cyclic_part(owner, loop);
  return xmprt_is_sparse(owner, loop) ? loop : positions;
}

/* The position for one of those tries, or -1 if it is not an iteration of this node. */
XMPRT_INLINE xmprt_index xmprt_try_position(xmprt_owner owner, xmprt_range loop,
                                            xmprt_index tried) {
  if (xmprt_is_sparse(owner, loop))
    return xmprt_cyclic_holds(owner, tried) ? xmprt_owned_below(owner, tried) : -1;
  return xmprt_is_on_step(loop, xmprt_cyclic_index(owner, 0, tried)) ? tried : -1;
}

#endif
