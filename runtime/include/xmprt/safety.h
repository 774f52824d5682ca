/* The checks that every program gets. -fxmp-check has stricter ones for elements and shadows. */
#ifndef XMPRT_SAFETY_H
#define XMPRT_SAFETY_H

#include "../xmprt.h"
#include "loops.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Elements that this node does not store ---- */

void xmprt_fail_not_stored(const xmprt_site *site, const xmprt_array *array, int dimension,
                           xmprt_index index) __attribute__((__noreturn__, __cold__));

XMPRT_INLINE int xmprt_is_stored(const xmprt_array *array, int dimension, xmprt_index index) {
  const xmprt_stored_indices *stored = &array->stored[dimension];
  return index >= stored->first && index < stored->end &&
         (index - stored->anchor) % stored->period < stored->width;
}

/* These two return `index`. The second is for a cyclic dimension. */
XMPRT_INLINE xmprt_index xmprt_stored(const xmprt_site *site, const xmprt_array *array,
                                      int dimension, xmprt_index index) {
  if (index < array->stored[dimension].first || index >= array->stored[dimension].end)
    xmprt_fail_not_stored(site, array, dimension, index);
  return index;
}

XMPRT_INLINE xmprt_index xmprt_stored_in_cycle(const xmprt_site *site, const xmprt_array *array,
                                               int dimension, xmprt_index index) {
  if (!xmprt_is_stored(array, dimension, index))
    xmprt_fail_not_stored(site, array, dimension, index);
  return index;
}

/* An address that ends the job with the same message when it is read or written. */
void *xmprt_trap(const xmprt_site *site, const xmprt_array *array, int dimension, xmprt_index index)
    __attribute__((__cold__));

/* The address of an element with that constant index, or a trap if the node does not store it. */
#define XMPRT_STORED_OR_TRAP(site, array, dimension, index, ...)                                   \
  (xmprt_is_stored(array, dimension, index)                                                        \
       ? (__VA_ARGS__)                                                                             \
       : (__typeof__(__VA_ARGS__))xmprt_trap(site, array, dimension, index))

/* Plain code may be about to write at that index, which may be a cell of the shadow. */
void xmprt_note_plain_write(xmprt_array *array, int dimension, xmprt_index index);

/* These two return `index`. The first is for an address, which need not be that of a stored
 * element. */
XMPRT_INLINE xmprt_index xmprt_may_write(xmprt_array *array, int dimension, xmprt_index index) {
  if (index < array->quiet[dimension].first || index >= array->quiet[dimension].end)
    xmprt_note_plain_write(array, dimension, index);
  return index;
}

XMPRT_INLINE xmprt_index xmprt_stored_to_write(const xmprt_site *site, xmprt_array *array,
                                               int dimension, xmprt_index index) {
  return xmprt_may_write(array, dimension, xmprt_stored(site, array, dimension, index));
}

/* ---- Local sections that are taken for whole arrays. Other memory passes these checks. ---- */

/* Before `function`, such as memset, touches `bytes` bytes from `start`. */
void xmprt_require_bytes(const xmprt_site *site, const char *function, const volatile void *start,
                         __SIZE_TYPE__ bytes);

/* Before a nest subscripts the plain pointer `name` with global indices. One that takes a single
 * counter, as in `row[j]`, may point at an array's first row. */
void xmprt_require_whole(const xmprt_site *site, const char *name, const volatile void *pointer,
                         int may_be_row);

/* Before a plain loop reaches that row of the parameter `name`. */
void xmprt_require_row(const xmprt_site *site, const char *name, const volatile void *pointer,
                       xmprt_index row, __SIZE_TYPE__ row_bytes);

/* Before an aligned pointer is given `count * size` bytes from malloc or its kin. Returns `size`.
 */
__SIZE_TYPE__ xmprt_require_room(const xmprt_site *site, const xmprt_array *array,
                                 __SIZE_TYPE__ count, __SIZE_TYPE__ size);

/* ---- Stale shadows ---- */

/* Parts of a shadow: a bit for each of the first four layers on each side, and one for corners. */
typedef __UINT64_TYPE__ xmprt_layers;
#define XMPRT_LAYERS(dimension, below, above)                                                      \
  ((xmprt_layers)(XMPRT_DEPTH(below) | XMPRT_DEPTH(above) << 4) << 8 * (dimension))
#define XMPRT_DEPTH(layers) ((layers) >= 4 ? 15 : (1 << (layers)) - 1)
#define XMPRT_CORNERS ((xmprt_layers)1 << 8 * XMPRT_MAX_RANK)

enum {
  XMPRT_NEST_WRITES = 1,
  XMPRT_SETS_SHADOW = 2, /* to values of its own, which need not be the owners' */
  XMPRT_EXPOSED = 4,     /* code outside nests may write to it */
  XMPRT_AWAITED = 8      /* the nest waits for an `async` exchange before it reads the shadow */
};

/* A nest under `expand` repeats the work of its shadow's owners, and comes to their values, unless
 * the compiler may round the two differently. */
#if defined __x86_64__ && !defined __FMA__ && !defined __FAST_MATH__ &&                            \
    !defined __ASSOCIATIVE_MATH__
#define XMPRT_RECOMPUTES_SHADOW 0
#else
#define XMPRT_RECOMPUTES_SHADOW XMPRT_SETS_SHADOW
#endif

typedef struct {
  xmprt_field field;
  xmprt_layers reads;    /* by the reads in the table of xmprt_verify_shadows */
  xmprt_layers may_read; /* by the others, which only a rerun can judge */
  unsigned flags;
} xmprt_nest_array;

typedef enum {
  XMPRT_NO_RERUN,
  XMPRT_RERUN_OF_NAMED, /* the nest can be repeated */
  XMPRT_RERUN_OF_ALL    /* and it calls a function that may read arrays which are not listed */
} xmprt_rerun_kind;

/* Before a nest. Checks that each array is mapped like its storage, and notes the writes. Returns
 * whether a shadow may be stale, and xmprt_verify_shadows must follow. */
int xmprt_begin_nest(xmprt_site *site, int count, const xmprt_nest_array *arrays,
                     xmprt_rerun_kind rerun);

enum { XMPRT_SYMBOL_VALUE, XMPRT_SYMBOL_COUNTER, XMPRT_SYMBOL_REMAINDER, XMPRT_SYMBOL_CHOICE };

/* Compares the shadow cells that the nest is sure to read with their owners' values.
 *
 * `table` is null if there are no such reads. Otherwise it holds the position of the list of reads,
 * the number of `values`, and then lists. Each is a length and its items, and one list names
 * another by its position.
 *
 *   read    array, type, offset and size of the member, counters, facts, subscripts
 *   facts   forms that are at least 0 just when the read happens
 *   form    a constant, and pairs of a symbol and its factor
 *   symbol  VALUE, its number; COUNTER, its number; REMAINDER, two forms; or CHOICE, and pairs of a
 *           form and the facts under which it is chosen */
void xmprt_verify_shadows(const xmprt_site *site, const int *table, const xmprt_index *values)
    __attribute__((__cold__));

/* ---- Reruns: the nest runs again, to show whether stale cells change its results ---- */

/* Numbers of one type that follow each other in an object. In bytes. */
typedef struct {
  xmprt_index offset, size;
  xmprt_type type;
} xmprt_numbers;

typedef struct {
  xmprt_field field;
  int count;
  const xmprt_numbers *numbers; /* in one element */
} xmprt_written_array;

/* After xmprt_verify_shadows, on a node that runs the nest. Returns whether a rerun begins; the
 * calls below are for one. */
int xmprt_begin_rerun(const xmprt_site *site, int count, const xmprt_written_array *arrays)
    __attribute__((__cold__));
void xmprt_save_variable(const void *variable, __SIZE_TYPE__ size) __attribute__((__cold__));
void xmprt_add_result(const void *variable, __SIZE_TYPE__ size, xmprt_type type)
    __attribute__((__cold__));
/* After each run. If it returns 1, restore the variables in the order of saving, and run again. */
int xmprt_repeat_nest(void) __attribute__((__cold__));
void xmprt_restore_variable(void *variable, __SIZE_TYPE__ size) __attribute__((__cold__));

/* A scalar goes through a copy: with its address taken, it could not stay in a register. The
 * program may not have set it yet. */
#ifdef __clang__
#define XMPRT_ALLOW_UNSET
#else
#define XMPRT_ALLOW_UNSET                                                                          \
  _Pragma("GCC diagnostic ignored \"-Wuninitialized\"")                                            \
      _Pragma("GCC diagnostic ignored \"-Wmaybe-uninitialized\"")
#endif
#define XMPRT_WITH_COPY(scalar, use)                                                               \
  do {                                                                                             \
    __typeof__(scalar) xmp_copy;                                                                   \
    _Pragma("GCC diagnostic push")                                                                 \
        XMPRT_ALLOW_UNSET __builtin_memcpy((void *)&xmp_copy, (void *)&scalar, sizeof xmp_copy);   \
    use;                                                                                           \
    _Pragma("GCC diagnostic pop")                                                                  \
  } while (0)
#define XMPRT_SAVE_SCALAR(scalar)                                                                  \
  XMPRT_WITH_COPY(scalar, xmprt_save_variable((void *)&xmp_copy, sizeof xmp_copy))
#define XMPRT_RESULT_SCALAR(scalar, type)                                                          \
  XMPRT_WITH_COPY(scalar, xmprt_add_result((void *)&xmp_copy, sizeof xmp_copy, type))
#define XMPRT_RESULT_ARRAY(array, type) xmprt_add_result(array, sizeof array, type)
#define XMPRT_RESTORE_SCALAR(scalar)                                                               \
  do {                                                                                             \
    __typeof__(scalar) xmp_copy;                                                                   \
    xmprt_restore_variable((void *)&xmp_copy, sizeof xmp_copy);                                    \
    scalar = xmp_copy;                                                                             \
  } while (0)

#ifdef __cplusplus
}
#endif

#endif
