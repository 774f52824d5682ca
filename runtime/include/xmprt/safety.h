/* The checks that every program gets unless it is built with -fxmp-check, which has stricter ones.
 */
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

/* These two return `index`. The second is for a cyclic dimension. */
XMPRT_INLINE xmprt_index xmprt_stored(const xmprt_site *site, const xmprt_array *array,
                                      int dimension, xmprt_index index) {
  if (index < array->stored[dimension].first || index >= array->stored[dimension].end)
    xmprt_fail_not_stored(site, array, dimension, index);
  return index;
}

XMPRT_INLINE xmprt_index xmprt_stored_in_cycle(const xmprt_site *site, const xmprt_array *array,
                                               int dimension, xmprt_index index) {
  const xmprt_stored_indices *stored = &array->stored[dimension];
  if ((xmprt_stored(site, array, dimension, index) - stored->anchor) % stored->period >=
      stored->width)
    xmprt_fail_not_stored(site, array, dimension, index);
  return index;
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

enum { XMPRT_WRITES_OWNED = 1, XMPRT_WRITES_SHADOW = 2 };

typedef struct {
  xmprt_field field;
  xmprt_layers reads;
  unsigned writes;
} xmprt_nest_array;

/* Before a nest. Checks that each array is mapped like its storage, and notes the writes. Returns
 * whether a shadow may be stale, and xmprt_verify_shadows must follow. */
int xmprt_begin_nest(xmprt_site *site, int count, const xmprt_nest_array *arrays);

enum { XMPRT_SYMBOL_VALUE, XMPRT_SYMBOL_COUNTER, XMPRT_SYMBOL_REMAINDER, XMPRT_SYMBOL_CHOICE };

/* Compares the shadow cells that the nest is sure to read with their owners' values.
 *
 * `table` holds the position of the list of reads, the number of `values`, and then lists. Each is
 * a length and its items, and one list names another by its position.
 *
 *   read    array, type, offset and size of the member, counters, facts, subscripts
 *   facts   forms that are at least 0 just when the read happens
 *   form    a constant, and pairs of a symbol and its factor
 *   symbol  VALUE, its number; COUNTER, its number; REMAINDER, two forms; or CHOICE, and pairs of a
 *           form and the facts under which it is chosen */
void xmprt_verify_shadows(const xmprt_site *site, const int *table, const xmprt_index *values)
    __attribute__((__cold__));

#ifdef __cplusplus
}
#endif

#endif
