/* What a file that is built with -fxmp-parallelize asks of the runtime.
 *
 * Every rank runs the whole program on memory of its own, at full size. A nest that is divided
 * leaves parts of that memory stale, so all other code tests each access while `xmprt_is_watching`
 * is set:
 *
 *   if (it is large && xmprt_run_nest(...))   each rank has run its part of the kernel
 *   else if (!xmprt_is_watching)              the loop as it was written
 *   else                                      the loop with tests
 *
 * Calls into the runtime are collective. Nests are divided only while xmprt_queue.is_open is set.
 */
#ifndef XMPRT_SERIAL_H
#define XMPRT_SERIAL_H

#include "kernels.h"
#include "slice.h"
#include "sums.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Nests ---- */

/* How the ranks' values of a variable that a nest stores to become the serial one. */
typedef enum {
  XMPRT_RESULT_SCRATCH, /* nothing reads it afterwards, but a pointer might */
  XMPRT_RESULT_LAST,    /* that of the last iteration to set it */
  XMPRT_RESULT_RUNNING, /* it moves on by a fixed amount in each iteration, as `k++` does */
  XMPRT_RESULT_SUM,
  XMPRT_RESULT_EXACT_SUM,
  XMPRT_RESULT_SERIAL_SUM,
  XMPRT_RESULT_AND,
  XMPRT_RESULT_OR,
  XMPRT_RESULT_XOR,
  XMPRT_RESULT_MAX,
  XMPRT_RESULT_MIN,
  XMPRT_RESULT_PLACE /* it is set together with the extreme `link` */
} xmprt_result_kind;

enum {
  XMPRT_TAKES_TIES = 1,  /* `x >= m`, so the last of equal values wins */
  XMPRT_TAKES_NAN = 2,   /* `m = m > x ? m : x`, so a NaN wins and then loses to the next value */
  XMPRT_IGNORES_NAN = 4, /* fmax */
  /* The kernel adds these: */
  XMPRT_WAS_SET = 8,
  XMPRT_WAS_NAN = 16
};

typedef struct {
  void *address;
  xmprt_type type;
  int size;
  xmprt_result_kind kind;
  int flags;
  int link;             /* a position among the results, or for a running one its register */
  xmprt_exact_sum *sum; /* the runtime's: one for an exact sum, or two if that is complex */
} xmprt_result;

typedef struct {
  xmprt_kernel *kernel;
  const xmprt_slice *slice;
  xmprt_index least_iterations; /* a smaller call is not worth asking about */
  int has_inner_nests;          /* which may be divided if it is not */
  void *state;                  /* the runtime's */
} xmprt_serial_nest;

/* Returns whether it has run the nest, or queued it. No range of `box` is empty. */
int xmprt_run_nest(xmprt_serial_nest *nest, const void *arguments, const xmprt_range *box,
                   const xmprt_index *inputs, int result_count, xmprt_result *results);

extern int xmprt_divides_always; /* XMP_DIVIDE */
/* Whether even a single assignment should go to the runtime, as the nests around it have. Unlike
 * xmprt_is_watching, which it implies, it is the same on all ranks. */
extern int xmprt_wants_small_work;

XMPRT_INLINE int xmprt_is_worth_asking(const xmprt_serial_nest *nest, double iterations) {
  return iterations >= (xmprt_divides_always ? 1 : (double)nest->least_iterations);
}

XMPRT_INLINE xmprt_range xmprt_unless_negative(xmprt_range range) {
  range.xmp_end = range.xmp_first < 0 || range.xmp_end < 0 ? range.xmp_first : range.xmp_end;
  return range;
}

#define XMPRT_FOR_EACH_STRIP(strip, range, length)                                                 \
  xmprt_range strip;                                                                               \
  xmprt_index strip##_done;                                                                        \
  const xmprt_index strip##_all = xmprt_length(range);                                             \
  for (strip##_done = 0;                                                                           \
       strip##_done < strip##_all &&                                                               \
       (strip = xmprt_slice_of(range, strip##_done,                                                \
                               strip##_all - strip##_done < length ? strip##_all                   \
                                                                   : strip##_done + length),       \
       1);                                                                                         \
       strip##_done += length)

/* Finds the interior of a loop, in which its wraps and its tests of the counter are constant. The
 * kernel notes their values at both ends of ever shorter interiors, until they agree. */
typedef struct {
  xmprt_range range;
  xmprt_index width; /* of an edge, in turns; 0 if there is no interior */
  int end, agrees;
} xmprt_edges;

XMPRT_INLINE xmprt_edges xmprt_edges_of(xmprt_range range, int may_probe) {
  xmprt_edges edges;
  edges.range = range;
  edges.width = may_probe && xmprt_length(range) >= 24;
  edges.end = -1;
  edges.agrees = 1;
  return edges;
}
XMPRT_INLINE int xmprt_next_probe(xmprt_edges *edges) {
  if (++edges->end == 2 && !edges->agrees) {
    edges->width = edges->width < 8 ? 2 * edges->width : 0;
    edges->end = 0;
    edges->agrees = 1;
  }
  return edges->end < 2 && edges->width > 0;
}
XMPRT_INLINE xmprt_index xmprt_probed_turn(const xmprt_edges *edges) {
  return xmprt_nth(edges->range,
                   edges->end ? xmprt_length(edges->range) - 1 - edges->width : edges->width);
}
XMPRT_INLINE void xmprt_note_probe(xmprt_edges *edges, xmprt_index *seen, xmprt_index value) {
  edges->agrees &= edges->end == 0 || *seen == value;
  *seen = value;
}
XMPRT_INLINE xmprt_range xmprt_edge(const xmprt_edges *edges) {
  const xmprt_index length = xmprt_length(edges->range),
                    first = edges->end ? length - edges->width : 0;
  return edges->width == 0 ? edges->range
                           : xmprt_slice_of(edges->range, first, first + edges->width);
}
XMPRT_INLINE xmprt_range xmprt_interior(const xmprt_edges *edges) {
  return xmprt_slice_of(edges->range, edges->width, xmprt_length(edges->range) - edges->width);
}

/* ---- All other code ---- */

/* A store that may write a pointer says so, since such bytes differ between ranks. */
enum { XMPRT_LOADS, XMPRT_STORES, XMPRT_STORES_POINTERS };
#define XMPRT_TO_THE_END ((__SIZE_TYPE__) - 1) /* of the object */

/* Makes the bytes current on all ranks. */
void xmprt_observe(xmprt_index start, __SIZE_TYPE__ size, int use) __attribute__((__cold__));
void xmprt_observe_all(void) __attribute__((__cold__));
/* Before vprintf, whose arguments are hidden. Does nothing unless a divided nest has written chars.
 */
void xmprt_observe_text(void);

XMPRT_UNREAD(1)
XMPRT_INLINE void xmprt_before_use(const volatile void *start, __SIZE_TYPE__ size, int use) {
  if (__builtin_expect(xmprt_is_watching, 0))
    xmprt_observe((xmprt_index)start, size, use);
}

/* At the top of a plain loop's body, where no access is half made: lets large blocks shed pages. */
extern int xmprt_has_strips_to_retire;
void xmprt_retire_strips(void) __attribute__((__cold__));
XMPRT_INLINE void xmprt_begin_turn(void) {
  if (__builtin_expect(xmprt_has_strips_to_retire, 0))
    xmprt_retire_strips();
}

/* For the report: the time of the outermost loops that all ranks run. */
extern int xmprt_times_loops;
xmprt_kernel *xmprt_start_timer(xmprt_kernel *loop) __attribute__((__cold__));
void xmprt_stop_timer(xmprt_kernel *loop) __attribute__((__cold__));
XMPRT_INLINE void xmprt_leave_timed(xmprt_kernel *const *loop) {
  if (__builtin_expect(*loop != 0, 0))
    xmprt_stop_timer(*loop);
}
#define XMPRT_PLAIN_LOOP(name, file, line, end_line)                                               \
  static XMPRT_UNUSED xmprt_kernel name = {{file, line, 0}, end_line, 0, 0, 0, 0, {0}};
#define XMPRT_TIME_LOOP(name, loop)                                                                \
  xmprt_kernel *const name XMPRT_SCOPED(xmprt_leave_timed) =                                       \
      __builtin_expect(xmprt_times_loops, 0) ? xmprt_start_timer(&loop) : 0;

/* The value of an lvalue. No call can come between the test and the load. */
#define XMPRT_LOADED(name, ...)                                                                    \
  (__extension__({                                                                                 \
    __auto_type name = &__VA_ARGS__;                                                               \
    xmprt_before_use(name, sizeof *name, XMPRT_LOADS);                                             \
    *name;                                                                                         \
  }))

/* A pointer for a function of the C library, which may go on to the end of the object. */
#define XMPRT_GIVEN(name, use, ...)                                                                \
  (__extension__({                                                                                 \
    __auto_type name = (__VA_ARGS__);                                                              \
    xmprt_before_use(name, XMPRT_TO_THE_END, use);                                                 \
    name;                                                                                          \
  }))

/* ---- Code that has no tests: libraries and OpenMP regions ---- */

extern int xmprt_has_called_library;

/* Unless the code `has_tests`, makes everything current, and keeps it so until xmprt_restore_queue.
 */
XMPRT_INLINE int xmprt_enter_untested(int has_tests) {
  const int was_open = xmprt_queue.is_open;
  if (has_tests)
    return was_open;
  if (xmprt_is_watching)
    xmprt_observe_all();
  xmprt_queue.is_open = 0;
  return was_open;
}

XMPRT_INLINE int xmprt_enter_library(int has_tests) {
  if (!has_tests && xmprt_queue.is_open)
    xmprt_has_called_library = 1;
  return xmprt_enter_untested(has_tests);
}

/* Functions that have tests say so at start-up, for calls through pointers. */
void xmprt_register_function(xmprt_function function);
int xmprt_find_function(xmprt_function function);
extern xmprt_function xmprt_last_found;
XMPRT_INLINE int xmprt_has_tests(xmprt_function function) {
  return !xmprt_queue.is_open || function == xmprt_last_found || xmprt_find_function(function);
}

#define XMPRT_UNTESTED(name, entry) const int name XMPRT_SCOPED(xmprt_restore_queue) = entry;

/* Threads combine in any order, so all ranks take rank 0's result. */
void xmprt_agree(void *variable, __SIZE_TYPE__ size);

/* At `exit` and at the end of main: a library's exit handler may read what it was once given. */
void xmprt_before_exit(const int *unused);
XMPRT_INLINE int xmprt_exiting(int status) {
  xmprt_before_exit(0);
  return status;
}
#define XMPRT_MAIN(name) const int name XMPRT_SCOPED(xmprt_before_exit) = xmprt_set_open(1);

/* A function's slice, for other files. Their weak definitions hold 0. */
#define XMPRT_SLICE_OF(function, linkage, value)                                                   \
  extern __attribute__((__visibility__("hidden") linkage))                                         \
  const xmprt_slice *xmp_slice_of_##function;                                                      \
  const xmprt_slice *xmp_slice_of_##function = value;
#define XMPRT_WEAK , __weak__

/* ---- Memory that nests may divide ---- */

void xmprt_track(xmprt_index start, __SIZE_TYPE__ size);
void xmprt_untrack(xmprt_index start);
/* The C library keeps the pointer, and uses it in later calls. */
void xmprt_never_divide(xmprt_index pointer);

XMPRT_UNREAD(1)
XMPRT_INLINE const volatile void *xmprt_track_local(const volatile void *start,
                                                    __SIZE_TYPE__ size) {
  if (!xmprt_queue.is_open)
    return 0;
  xmprt_track((xmprt_index)start, size);
  return start;
}
XMPRT_INLINE void xmprt_untrack_local(const volatile void *const *start) {
  if (*start)
    xmprt_untrack((xmprt_index)*start);
}
#define XMPRT_TRACK_LOCAL(name, array)                                                             \
  const volatile void *const name XMPRT_SCOPED(xmprt_untrack_local) =                              \
      xmprt_track_local(array, sizeof array);
#define XMPRT_TRACK_STATIC(name, variable)                                                         \
  static char name;                                                                                \
  const int name##_now XMPRT_UNUSED =                                                              \
      xmprt_queue.is_open && !name                                                                 \
          ? (xmprt_track((xmprt_index) & variable, sizeof variable), name = 1)                     \
          : 0;

/* These stand in for the C library's functions. Any code may free their blocks. */
void *xmprt_serial_malloc(__SIZE_TYPE__ size) __attribute__((__malloc__, __alloc_size__(1)));
void *xmprt_serial_calloc(__SIZE_TYPE__ count, __SIZE_TYPE__ size)
    __attribute__((__malloc__, __alloc_size__(1, 2)));
void *xmprt_serial_realloc(void *block, __SIZE_TYPE__ size) __attribute__((__alloc_size__(2)));
void *xmprt_serial_aligned_alloc(__SIZE_TYPE__ alignment, __SIZE_TYPE__ size)
    __attribute__((__malloc__, __alloc_size__(2)));
int xmprt_serial_posix_memalign(void **block, __SIZE_TYPE__ alignment, __SIZE_TYPE__ size);
/* Moves the block to the C library's heap, where getline can grow it. Returns `line`. */
char **xmprt_for_getline(char **line);

__SIZE_TYPE__ xmprt_serial_fwrite(const void *data, __SIZE_TYPE__ size, __SIZE_TYPE__ count,
                                  void *file);
__SIZE_TYPE__ xmprt_serial_fread(void *data, __SIZE_TYPE__ size, __SIZE_TYPE__ count, void *file);

/* These two divide the work if it is large, and return whether they have done it. */
int xmprt_divide_copy(xmprt_site *site, void *to, const void *from, __SIZE_TYPE__ size);
int xmprt_divide_fill(xmprt_site *site, void *to, int byte, __SIZE_TYPE__ size);

/* `site` is null unless the bytes are numbers, which any rank can copy for another. */
XMPRT_INLINE int xmprt_may_divide_bytes(const xmprt_site *site, __SIZE_TYPE__ size) {
  return site && size >= 256 && xmprt_queue.is_open &&
         (xmprt_wants_small_work || xmprt_divides_always || size >= 65536);
}

XMPRT_INLINE void *xmprt_serial_memmove(xmprt_site *site, void *to, const void *from,
                                        __SIZE_TYPE__ size) {
  xmprt_before_use(from, size, XMPRT_LOADS);
  xmprt_before_use(to, size, site ? XMPRT_STORES : XMPRT_STORES_POINTERS);
  return __builtin_memmove(to, from, size);
}

XMPRT_INLINE void *xmprt_serial_memcpy(xmprt_site *site, void *to, const void *from,
                                       __SIZE_TYPE__ size) {
  if (xmprt_may_divide_bytes(site, size) && xmprt_divide_copy(site, to, from, size))
    return to;
  return xmprt_serial_memmove(site, to, from, size);
}

XMPRT_INLINE void *xmprt_serial_memset(xmprt_site *site, void *to, int byte, __SIZE_TYPE__ size) {
  if (xmprt_may_divide_bytes(site, size) && xmprt_divide_fill(site, to, byte, size))
    return to;
  xmprt_before_use(to, size, site ? XMPRT_STORES : XMPRT_STORES_POINTERS);
  return __builtin_memset(to, byte, size);
}

XMPRT_INLINE int xmprt_serial_memcmp(const void *a, const void *b, __SIZE_TYPE__ size) {
  xmprt_before_use(a, size, XMPRT_LOADS);
  xmprt_before_use(b, size, XMPRT_LOADS);
  return __builtin_memcmp(a, b, size);
}

#ifdef __cplusplus
}
#endif

#endif
