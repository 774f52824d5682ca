/* What generated code may ask of the runtime. Programs include xmp.h instead.
 *
 * This header stands above the user's first line, so it includes no system header: the user may
 * still define _GNU_SOURCE. Macros name no struct member, since users define `size` and `step`.
 *
 * Every list of dimensions is in square (C) order. Arguments are read during the call only, also by
 * an asynchronous one. A call that fails reports its site and ends the job; none returns an error.
 * "Collective" means over the `on` set, or else the executing node set. */
#ifndef XMPRT_H
#define XMPRT_H

#include "xmprt/descriptors.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Start-up ---- */

enum {
  XMPRT_NEEDS_HALOS = 1,        /* the file has a reflect or reduce_shadow */
  XMPRT_NEEDS_REMOTE = 2,       /* the file has a gmove in or out */
  XMPRT_NEEDS_IMAGES = 4,       /* the file has a coarray, a sync call, a post or a wait */
  XMPRT_RECEIVES_MESSAGES = 16, /* with MPI: a check must not wait where the program would not */
  XMPRT_NEEDS_MOVES = 64,       /* the file has another gmove */
  XMPRT_NEEDS_SERIAL = 128      /* the file was built with -fxmp-parallelize */
};

/* Called by each translated file's constructor. `declare`, which may be null, runs the file-scope
 * directives when XMP starts, or at once if it has. The number in the name is this header's
 * version: change it with any layout or signature, so that a stale object fails to link. */
void xmprt_register_v1(void (*declare)(void), unsigned needs);

/* Tells the next library call, such as xmp_transpose, where it stands. */
void xmprt_calling_from(const xmprt_site *site);

/* ---- References to node sets ---- */

typedef enum {
  XMPRT_SUBSCRIPT_INDEX,
  XMPRT_SUBSCRIPT_TRIPLET, /* `bound` is a length in square notation, an upper bound in round */
  XMPRT_SUBSCRIPT_OWN,     /* `*` */
  XMPRT_SUBSCRIPT_LOOP     /* varies with a distributed loop; selects the whole dimension */
} xmprt_subscript_kind;

typedef struct {
  xmprt_subscript_kind kind;
  xmprt_index first, bound, step; /* `first` and `bound` may be XMPRT_NONE */
} xmprt_subscript;

/* clang-format off */
#define XMPRT_INDEX(index) {XMPRT_SUBSCRIPT_INDEX, (index), XMPRT_NONE, 1}
#define XMPRT_TRIPLET(first, bound, step) {XMPRT_SUBSCRIPT_TRIPLET, (first), (bound), (step)}
#define XMPRT_ALL XMPRT_TRIPLET(XMPRT_NONE, XMPRT_NONE, 1)
#define XMPRT_OWN {XMPRT_SUBSCRIPT_OWN, XMPRT_NONE, XMPRT_NONE, 1}
#define XMPRT_LOOP {XMPRT_SUBSCRIPT_LOOP, XMPRT_NONE, XMPRT_NONE, 1}
/* clang-format on */

/* How the numbers of a list read. Round lists arrive already reversed into square order. */
typedef enum { XMPRT_SQUARE, XMPRT_ROUND } xmprt_notation;

/* `p[1][:]` or `t(i)`. A null reference is the executing node set. */
typedef struct {
  xmprt_nodes *nodes; /* one of these two is null */
  xmprt_template *on_template;
  xmprt_notation notation;
  const xmprt_subscript *subscripts; /* one per dimension; null for a bare name */
} xmprt_ref;

/* ---- Data mapping. None of these communicates. ---- */

typedef enum { XMPRT_FROM_ENTIRE, XMPRT_FROM_EXECUTING, XMPRT_FROM_REF } xmprt_nodes_source;

/* A size of XMPRT_NONE is `*`. */
xmprt_nodes *xmprt_declare_nodes(const xmprt_site *site, const char *name, int rank,
                                 const xmprt_index *sizes, xmprt_nodes_source source,
                                 const xmprt_ref *ref);

typedef struct {
  xmprt_index lower, size;
} xmprt_bounds;

/* Null `bounds` defer the shape to xmprt_fix_template. */
xmprt_template *xmprt_declare_template(const xmprt_site *site, const char *name, int rank,
                                       const xmprt_bounds *bounds);

typedef enum { XMPRT_WHOLE, XMPRT_BLOCK, XMPRT_CYCLIC, XMPRT_GBLOCK } xmprt_format_kind;

typedef struct {
  xmprt_format_kind kind;
  xmprt_index width; /* the n of block(n) or cyclic(n), or XMPRT_NONE */
  const void *map;   /* of gblock */
  xmprt_type map_type;
  xmprt_index map_length; /* XMPRT_NONE behind a pointer; XMPRT_DEFERRED for gblock(*) */
} xmprt_format;

#define XMPRT_DEFERRED (-1)

void xmprt_distribute(const xmprt_site *site, xmprt_template *target, const xmprt_format *formats,
                      xmprt_nodes *onto);

/* For a deferred template at file scope, once it is distributed. In a file that `follows`, having
 * no template_fix for it, it is fixed when another file fixes its template of the same name. */
void xmprt_share_template(const xmprt_site *site, xmprt_template *target, int follows);

/* `formats` and `bounds` are null where the directive leaves them out. */
void xmprt_fix_template(const xmprt_site *site, xmprt_template *target, const xmprt_format *formats,
                        const xmprt_bounds *bounds);

typedef struct {
  xmprt_index extent; /* XMPRT_NONE for the first dimension of `double *v` or `v[]` */
  int axis;           /* the template dimension, or XMPRT_COLLAPSED */
  xmprt_index offset;
} xmprt_alignment;

#define XMPRT_COLLAPSED (-1)

typedef struct {
  xmprt_type type;
  xmprt_index size, alignment; /* in bytes */
} xmprt_element;

/* An array takes three steps: xmprt_align, xmprt_shadow if it has one, and xmprt_define. */
xmprt_array *xmprt_align(const xmprt_site *site, const char *name, xmprt_element element, int rank,
                         const xmprt_alignment *dimensions, xmprt_template *with);

enum { XMPRT_PERIODIC = 1, XMPRT_FULL = 2 };

typedef struct {
  xmprt_index below, above;
  unsigned flags; /* XMPRT_FULL in a shadow, XMPRT_PERIODIC in a reflect */
} xmprt_width;

void xmprt_shadow(const xmprt_site *site, xmprt_array *array, const xmprt_width *widths);

typedef enum {
  /* Allocated and zeroed unless `*pointer` is set already, by another file or an earlier call, in
   * which case the two mappings must be equal. Never freed. */
  XMPRT_STATIC,
  XMPRT_AUTOMATIC, /* allocated, and freed with the descriptor */
  /* As XMPRT_AUTOMATIC, for a plain array of an outer scope, at which `*pointer` points on entry.
   * The stored elements are copied from it, and the owned ones back on release. */
  XMPRT_BORROWED,
  XMPRT_PARAMETER, /* the caller's memory, which may be a plain buffer */
  XMPRT_POINTER,   /* set by xmp_malloc, or by assignment from an equally mapped array */
  /* As XMPRT_POINTER, with linkage: files that align one variable share one descriptor. */
  XMPRT_SHARED_POINTER,
  XMPRT_ZEROED /* as XMPRT_AUTOMATIC, for an array with the initializer {0} */
} xmprt_storage;

/* Settles the layout. `pointer` is the address of the variable that points at the local section
 * (null for XMPRT_PARAMETER and XMPRT_POINTER). May replace `*array` by an equal descriptor.
 *
 * Subscripts read the descriptor without a call, so a pointer's has a valid layout as soon as its
 * template is fixed, allocated or not: an unknown first extent reaches the template's end. */
void xmprt_define(const xmprt_site *site, xmprt_array **array, xmprt_storage storage,
                  void *pointer);

/* All three steps for a parameter. Without a shadow, `shadow_site` and `widths` are null. */
xmprt_array *xmprt_align_parameter(const xmprt_site *site, const char *name, xmprt_element element,
                                   int rank, const xmprt_alignment *dimensions,
                                   xmprt_template *with, const xmprt_site *shadow_site,
                                   const xmprt_width *widths, void *data);

/* The same for one with the element type, extents, alignment and shadow of `model`. */
xmprt_array *xmprt_align_like(const xmprt_site *site, const char *name, const xmprt_array *model,
                              void *data);

/* For such a parameter that is only subscripted: checks its storage, and returns `model`. The
 * result is not released. */
xmprt_array *xmprt_view_like(const xmprt_site *site, const char *name, xmprt_array *model,
                             void *data);

/* xmp_malloc. An extent that the pointer's type gives must be repeated exactly. */
void *xmprt_malloc(const xmprt_site *site, void *descriptor, int count, const xmprt_index *extents);

/* xmp_desc_of(array): the descriptor, now speaking of the storage at `data`. */
void *xmprt_describe(xmprt_array *array, const volatile void *data);

/* For `__attribute__((cleanup))`; the variable may hold null. Descriptors count their users. */
void xmprt_release_nodes(xmprt_nodes **nodes);
void xmprt_release_template(xmprt_template **target);
void xmprt_release_array(xmprt_array **array);

#define XMPRT_SCOPED(release) __attribute__((__cleanup__(release), __unused__))

/* ---- Work mapping. The bounds of loops are in xmprt/loops.h. ---- */

/* Whether this node is in the set, which may reach outside the executing one. */
int xmprt_is_member(const xmprt_site *site, const xmprt_ref *ref);

/* Returns whether this node is in the set, and if so makes that the executing set. Local. */
int xmprt_enter_task(const xmprt_site *site, const xmprt_ref *on);

/* As xmprt_enter_task, for one iteration of a loop on a node array: the set may reach outside. */
int xmprt_enter_iteration(const xmprt_site *site, const xmprt_ref *on);

/* Restores the executing set if `*entered`. For `__attribute__((cleanup))`. */
void xmprt_leave_task(const int *entered);

/* ---- Communication. `async` is the id, or XMPRT_NONE to complete within the call. ---- */

/* A global array with the storage that its name points to now. */
typedef struct {
  xmprt_array *array;
  const volatile void *data;
} xmprt_field;

enum { XMPRT_ORTHOGONAL = 1 };

/* Null `widths` mean each array's declared shadow. Collective. */
void xmprt_reflect(xmprt_site *site, int count, const xmprt_field *fields,
                   const xmprt_width *widths, unsigned flags, xmprt_index async);
void xmprt_reduce_shadow(xmprt_site *site, int count, const xmprt_field *fields,
                         const xmprt_width *widths, unsigned flags, xmprt_index async);

/* A scalar (rank 0), or an array, element or section of local or global data. */
typedef struct {
  const char *name;
  xmprt_array *array; /* null for local data */
  const volatile void *data;
  xmprt_type type;
  xmprt_index element_size;
  int rank;
  const xmprt_index *extents;        /* of local data; the first is XMPRT_NONE behind a pointer */
  const xmprt_subscript *subscripts; /* square, one per dimension; null selects everything */
} xmprt_operand;

typedef enum {
  XMPRT_SUM,
  XMPRT_PRODUCT,
  XMPRT_BIT_AND,
  XMPRT_BIT_OR,
  XMPRT_BIT_XOR,
  XMPRT_AND,
  XMPRT_OR,
  XMPRT_MAX,
  XMPRT_MIN,
  XMPRT_FIRST_MAX,
  XMPRT_FIRST_MIN,
  XMPRT_LAST_MAX,
  XMPRT_LAST_MIN,
  /* Added to a maximum or minimum: a NaN beats every number. Otherwise it loses, as in fmax. */
  XMPRT_KEEPS_NAN = 16
} xmprt_operator;

typedef struct {
  xmprt_operator kind;
  xmprt_operand value; /* a scalar if there are locations */
  int location_count;
  const xmprt_operand *locations;
  /* For the FIRST and LAST kinds: the iteration that last set the locations on this node, as
   * `depth` numbers whose lexicographic order is the serial one. `when[0]` is XMPRT_NONE if none
   * did. */
  int depth;
  const xmprt_index *when;
} xmprt_reduced;

/* Collective. */
void xmprt_reduction(xmprt_site *site, int count, const xmprt_reduced *items, const xmprt_ref *on,
                     xmprt_index async);

/* Around a loop's nest. The first is local: it leaves the start value of a sum, product or xor on
 * one node of each group, and the identity on the others. Groups span the node dimensions whose
 * subscript is XMPRT_LOOP or an index, and are cut down to the executing set. */
void xmprt_begin_loop_reduction(xmprt_site *site, int count, const xmprt_reduced *items,
                                const xmprt_ref *on);
void xmprt_end_loop_reduction(xmprt_site *site, int count, const xmprt_reduced *items,
                              const xmprt_ref *on);

/* A null `from` is the first node of the set. Collective. */
void xmprt_bcast(xmprt_site *site, int count, const xmprt_operand *variables, const xmprt_ref *from,
                 const xmprt_ref *on, xmprt_index async);

void xmprt_barrier(xmprt_site *site, const xmprt_ref *on);

typedef enum { XMPRT_GMOVE_COLLECTIVE, XMPRT_GMOVE_IN, XMPRT_GMOVE_OUT } xmprt_gmove_mode;

/* The two element types are equal, or both arithmetic. Collective. */
void xmprt_gmove(xmprt_site *site, const xmprt_operand *left, const xmprt_operand *right,
                 xmprt_gmove_mode mode, xmprt_index async);

void xmprt_wait_async(const xmprt_site *site, int count, const xmprt_index *ids,
                      const xmprt_ref *on);

/* ---- Scratch memory for array assignments whose sides overlap ---- */

void *xmprt_allocate_scratch(const xmprt_site *site, xmprt_index count, xmprt_index element_size);
void xmprt_free_scratch(void *scratch);

/* ---- xmpcc --profile ---- */

typedef struct {
  const xmprt_site *site;
  const char *directive;
  double start;
} xmprt_span;

xmprt_span xmprt_begin_span(const xmprt_site *site, const char *directive);
void xmprt_end_span(const xmprt_span *span);

#ifdef __cplusplus
}
#endif

#endif
