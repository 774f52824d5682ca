/* The part of each descriptor that generated code reads without a call. The runtime's descriptors
 * derive from these structs, and an xmp_desc_t is a pointer to one of them. */
#ifndef XMPRT_DESCRIPTORS_H
#define XMPRT_DESCRIPTORS_H

#ifdef __cplusplus
extern "C" {
#endif

typedef __INT64_TYPE__ xmprt_index;

#define XMPRT_NONE (-__INT64_MAX__ - 1) /* a number that was left out */
#define XMPRT_MAX_RANK 7

/* One directive or call in the user's source. */
typedef struct {
  const char *file;
  int line;
  void *cache; /* the runtime's; null at first */
} xmprt_site;

/* Reports the site, the node and the message, then ends the job. */
void xmprt_fail(const xmprt_site *site, const char *format, ...)
    __attribute__((__noreturn__, __cold__, __format__(__printf__, 2, 3)));

typedef enum {
  XMPRT_OPAQUE, /* only copied: structs, pointers and the like */
  XMPRT_BOOL,
  XMPRT_INT8,
  XMPRT_INT16,
  XMPRT_INT32,
  XMPRT_INT64,
  XMPRT_INT128,
  XMPRT_UINT8,
  XMPRT_UINT16,
  XMPRT_UINT32,
  XMPRT_UINT64,
  XMPRT_UINT128,
  XMPRT_FLOAT,
  XMPRT_DOUBLE,
  XMPRT_LONG_DOUBLE,
  XMPRT_FLOAT128,
  XMPRT_FLOAT_COMPLEX,
  XMPRT_DOUBLE_COMPLEX,
  XMPRT_LONG_DOUBLE_COMPLEX
} xmprt_type;

typedef struct {
  int kind; /* XMP_DESC_NODES, XMP_DESC_TEMPLATE or XMP_DESC_ARRAY */
  const char *name;
} xmprt_object;

typedef struct {
  xmprt_object object;
} xmprt_nodes;

/* One dimension of a template as this node sees it. Ranges are half open. A node outside the node
 * array has own_first == own_end in every dimension. */
typedef struct {
  xmprt_index lower, end;
  /* Under cyclic(n): where this node's first block starts (perhaps past the end), and `end`. */
  xmprt_index own_first, own_end;
  xmprt_index width, period; /* under cyclic(n) on P nodes: n and n * P */
} xmprt_axis;

typedef struct {
  xmprt_object object;
  int fixed; /* distributed, with shape and map known: `axes` is valid */
  xmprt_axis axes[XMPRT_MAX_RANK];
} xmprt_template;

/* One dimension of a local section. Global index i is stored at `position(i) - first`, where
 * position(i) is i, except in a cyclic dimension without a full shadow: there it is
 * `x / period * width + x % width`, with x = i + shift. */
typedef struct {
  xmprt_index extent; /* global */
  xmprt_index first;
  xmprt_index stride; /* in elements */
  xmprt_index shift, width, period;
} xmprt_dimension;

/* The global indices that this node stores in one dimension: those x in [first, end) for which
 * (x - anchor) % period < width. An unknown extent reaches the template's end. */
typedef struct {
  xmprt_index first, end, anchor, width, period;
} xmprt_stored_indices;

typedef struct {
  xmprt_object object;
  xmprt_index origin; /* the sum of first * stride over the dimensions */
  xmprt_dimension dimensions[XMPRT_MAX_RANK];
  xmprt_stored_indices stored[XMPRT_MAX_RANK];
  /* Indices that plain code may write without a word to the runtime, since they are no shadow. */
  struct {
    xmprt_index first, end;
  } quiet[XMPRT_MAX_RANK];
} xmprt_array;

#ifdef __cplusplus
}
#endif

#endif
