/* What generated code uses for coarrays and for the synchronisation of images.
 *
 * A remote object is named by an image and by the address of the same object in this image's own
 * instance. Images count from 0, within the coarray's node array if it has one and otherwise within
 * the executing set. Puts, gets, transfers and atomic operations may be made by threads at once. */
#ifndef XMPRT_COARRAYS_H
#define XMPRT_COARRAYS_H

#include "../xmprt.h"
#include "loops.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Declarations ---- */

typedef struct {
  const char *name;
  const volatile void *local;
  xmprt_index bytes;
  int is_constant; /* then all instances are equal, and the local one stands for them */
  /* The runtime's: */
  xmprt_index offset; /* in each image's block; XMPRT_NONE until shared */
  int is_plain;       /* shared, not constant, and on no node array */
  xmprt_nodes *on;
} xmprt_coarray;

/* clang-format off */
#define XMPRT_COARRAY(variable, constant) \
  {#variable, &(variable), sizeof(variable), constant, XMPRT_NONE, 0, 0}
/* clang-format on */

/* A file's coarrays lie in sections of their own, which are padded to whole pages, so that sharing
 * them shares nothing else. */
#define XMPRT_PLACE_COARRAY(section, alignment)                                                    \
  __attribute__((__section__(section), __aligned__(alignment)))
#define XMPRT_BSS ".bss.xmp_coarrays"
#define XMPRT_DATA ".data.xmp_coarrays"

#ifdef __x86_64__
#define XMPRT_LARGEST_PAGE "4096"
#else
#define XMPRT_LARGEST_PAGE "65536"
#endif
#define XMPRT_PAD_SECTION(name, flags)                                                             \
  ".pushsection " name "," flags "\n.subsection 1\n.balign " XMPRT_LARGEST_PAGE "\n.popsection\n"

/* These code models keep large objects beyond the 2 GiB that the rest must fit in. gcc knows those
 * sections by their exact names, so there a coarray may share a page with its file's large arrays.
 */
#if defined __x86_64__ && (defined __code_model_medium__ || defined __code_model_large__)
#define XMPRT_LARGE_BSS ".lbss"
#define XMPRT_LARGE_DATA ".ldata"
#define XMPRT_PAD_LARGE_SECTIONS                                                                   \
  XMPRT_PAD_SECTION(".lbss", "\"awl\",%nobits") XMPRT_PAD_SECTION(".ldata", "\"awl\",%progbits")
#else
#define XMPRT_LARGE_BSS XMPRT_BSS
#define XMPRT_LARGE_DATA XMPRT_DATA
#define XMPRT_PAD_LARGE_SECTIONS
#endif

#define XMPRT_REGISTER_COARRAYS(...)                                                               \
  __asm__(XMPRT_PAD_SECTION(XMPRT_BSS, "\"aw\",%nobits")                                           \
              XMPRT_PAD_SECTION(XMPRT_DATA, "\"aw\",%progbits") XMPRT_PAD_LARGE_SECTIONS);         \
  static void __attribute__((__constructor__)) xmp_register_coarrays(void) {                       \
    xmprt_register_coarrays((xmprt_coarray *[]){__VA_ARGS__, 0});                                  \
  }

/* A list that ends with null. Only coarrays that are known when XMP starts are shared. */
void xmprt_register_coarrays(xmprt_coarray *const *coarrays);

/* `coarray on`. */
void xmprt_map_coarray(const xmprt_site *site, xmprt_coarray *coarray, xmprt_nodes *nodes);

/* ---- Single elements ---- */

#define XMPRT_OWN_IMAGE XMPRT_NONE /* where the program wrote no selector */

XMPRT_INLINE xmprt_index xmprt_cosubscript(const xmprt_site *site, const xmprt_coarray *coarray,
                                           xmprt_index index, xmprt_index extent,
                                           xmprt_index slower) {
  if (index < 0 || index >= extent)
    xmprt_fail(site, "cosubscript %ld of '%s' is outside its codimension, which runs from 0 to %ld",
               index, coarray->name, extent - 1);
  return index + extent * slower;
}

/* The images that loads and stores reach without a call, outside any task. */
typedef struct {
  int is_in_task;
  int plain_syncs; /* how many more calls of xmp_sync_memory need only be a fence */
  xmprt_index count, own;
  char *const *blocks; /* null for an image on another host */
} xmprt_image_table;

extern xmprt_image_table xmprt_images;

/* Where this image sees those bytes of `image`, or null if that takes the runtime to tell. */
XMPRT_INLINE void *xmprt_nearby(const xmprt_coarray *coarray, xmprt_index image,
                                const volatile void *local, __SIZE_TYPE__ bytes) {
  const __SIZE_TYPE__ offset = (__UINTPTR_TYPE__)local - (__UINTPTR_TYPE__)coarray->local;
  const __SIZE_TYPE__ size = (__SIZE_TYPE__)coarray->bytes;
  char *block;
  if (image < 0 || image >= xmprt_images.count || xmprt_images.is_in_task || !coarray->is_plain ||
      offset >= size || bytes > size - offset)
    return 0;
  if (image == xmprt_images.own)
    return (void *)(__UINTPTR_TYPE__)local;
  block = xmprt_images.blocks[image];
  return block ? block + coarray->offset + offset : 0;
}

/* The source of a put may be reused on return. */
void xmprt_put(const xmprt_site *site, const xmprt_coarray *coarray, xmprt_index image,
               const volatile void *local, const void *value, xmprt_index bytes);
void xmprt_get(const xmprt_site *site, const xmprt_coarray *coarray, xmprt_index image,
               const volatile void *local, void *value, xmprt_index bytes);

XMPRT_INLINE void xmprt_store(const xmprt_site *site, const xmprt_coarray *coarray,
                              xmprt_index image, const volatile void *local, const void *value,
                              __SIZE_TYPE__ bytes) {
  void *const target = xmprt_nearby(coarray, image, local, bytes);
  if (__builtin_expect(target != 0, 1))
    __builtin_memcpy(target, value, bytes);
  else
    xmprt_put(site, coarray, image, local, value, (xmprt_index)bytes);
}

XMPRT_INLINE void xmprt_load(const xmprt_site *site, const xmprt_coarray *coarray,
                             xmprt_index image, const volatile void *local, void *value,
                             __SIZE_TYPE__ bytes) {
  const void *const source = xmprt_nearby(coarray, image, local, bytes);
  __asm__ __volatile__("" ::: "memory"); /* a loop of gets reads anew, as it does across hosts */
  if (__builtin_expect(source != 0, 1))
    __builtin_memcpy(value, source, bytes);
  else
    xmprt_get(site, coarray, image, local, value, (xmprt_index)bytes);
}

/* Without qualifiers. */
#define XMPRT_VALUE_TYPE(lvalue) __typeof__((void)0, lvalue)

/* These evaluate each argument once, and have the value that the same C on a local object has. */
#define XMPRT_GET(site, coarray, image, lvalue)                                                    \
  __extension__({                                                                                  \
    const __auto_type xmp_local = &lvalue;                                                         \
    XMPRT_VALUE_TYPE(*xmp_local) xmp_value;                                                        \
    xmprt_load(site, coarray, image, xmp_local, &xmp_value, sizeof xmp_value);                     \
    xmp_value;                                                                                     \
  })

#define XMPRT_PUT(site, coarray, image, lvalue, ...)                                               \
  __extension__({                                                                                  \
    const __auto_type xmp_local = &lvalue;                                                         \
    XMPRT_VALUE_TYPE(*xmp_local) xmp_value = __VA_ARGS__;                                          \
    xmprt_store(site, coarray, image, xmp_local, &xmp_value, sizeof xmp_value);                    \
    xmp_value;                                                                                     \
  })

/* The last argument is an expression that changes `xmp_value`. */
#define XMPRT_UPDATE(site, coarray, image, lvalue, ...)                                            \
  __extension__({                                                                                  \
    const __auto_type xmp_local = &lvalue;                                                         \
    const xmprt_index xmp_target = image;                                                          \
    XMPRT_VALUE_TYPE(*xmp_local) xmp_value, xmp_result;                                            \
    xmprt_load(site, coarray, xmp_target, xmp_local, &xmp_value, sizeof xmp_value);                \
    xmp_result = (__VA_ARGS__);                                                                    \
    xmprt_store(site, coarray, xmp_target, xmp_local, &xmp_value, sizeof xmp_value);               \
    xmp_result;                                                                                    \
  })

/* The operand comes first: to a function that it calls, C makes `+=` a single step. */
#define XMPRT_COMPOUND(site, coarray, image, lvalue, assignment, ...)                              \
  __extension__({                                                                                  \
    const __auto_type xmp_operand = +(__VA_ARGS__);                                                \
    XMPRT_UPDATE(site, coarray, image, lvalue, xmp_value assignment xmp_operand);                  \
  })

/* ---- Sections ---- */

typedef struct {
  xmprt_index count, stride; /* the stride in bytes */
} xmprt_sweep;

/* One side of a put or get. */
typedef struct {
  const char *name;
  const xmprt_coarray *coarray; /* null unless it is coindexed */
  xmprt_index image;
  const volatile void *first; /* element */
  xmprt_type type;
  xmprt_index element_size;
  int rank;
  const xmprt_sweep *sweeps;  /* outermost first */
  const volatile void *array; /* in which the section must stay; null if unknown */
  xmprt_index array_bytes;
} xmprt_side;

/* clang-format off */
#define XMPRT_SWEEP(range, row) {xmprt_length(range), (range).xmp_step * (xmprt_index)sizeof(row)}
#define XMPRT_SCALAR_SIDE(variable) \
  &(xmprt_side){"", 0, XMPRT_OWN_IMAGE, &variable, XMPRT_OPAQUE, sizeof variable, 0, 0, 0, 0}
#define XMPRT_DENSE_SIDE(pointer, count) \
  &(xmprt_side){"", 0, XMPRT_OWN_IMAGE, pointer, XMPRT_OPAQUE, sizeof *pointer, 1, \
                (xmprt_sweep[]){{count, sizeof *pointer}}, 0, 0}
/* clang-format on */

/* Pairs the elements in row-major order, as if all were read before any is written. A source of
 * rank 0 fills the target. Numbers are converted, unless either type is XMPRT_OPAQUE. */
void xmprt_transfer(const xmprt_site *site, const xmprt_side *target, const xmprt_side *source);

/* ---- Atomic operations ---- */

typedef enum {
  XMPRT_ATOMIC_LOAD,
  XMPRT_ATOMIC_SWAP,
  XMPRT_ATOMIC_ADD,
  XMPRT_ATOMIC_AND,
  XMPRT_ATOMIC_OR,
  XMPRT_ATOMIC_XOR,
  XMPRT_ATOMIC_COMPARE_SWAP
} xmprt_atomic_operation;

/* On 4 or 8 bytes. Returns what the atom held before. */
unsigned long xmprt_atomic(const xmprt_site *site, const xmprt_coarray *coarray, xmprt_index image,
                           const volatile void *local, xmprt_index bytes,
                           xmprt_atomic_operation operation, unsigned long operand,
                           unsigned long expected);

/* A conversion whose result may go unused without a warning. */
#define XMPRT_AS(type, ...)                                                                        \
  __extension__({                                                                                  \
    const type xmp_converted = (type)__VA_ARGS__;                                                  \
    xmp_converted;                                                                                 \
  })

/* ---- Synchronisation. `nodes` is that of an `image` directive, or null. ---- */

/* On x86 a locked instruction orders as much as `mfence` does, in a fraction of the time. */
XMPRT_INLINE void xmprt_fence(void) {
#ifdef __x86_64__
  __asm__ __volatile__("lock orl $0, -4(%%rsp)" ::: "memory", "cc");
#else
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
}

/* Completes the puts that are under way, serves other images, and renews `plain_syncs`. */
void xmprt_complete_accesses(void);

XMPRT_INLINE void xmprt_sync_memory(__attribute__((__unused__)) const xmprt_site *site,
                                    __attribute__((__unused__)) xmprt_nodes *nodes, int *status) {
  const int plain_syncs = __atomic_load_n(&xmprt_images.plain_syncs, __ATOMIC_RELAXED);
  if (plain_syncs > 0)
    __atomic_store_n(&xmprt_images.plain_syncs, plain_syncs - 1, __ATOMIC_RELAXED);
  else
    xmprt_complete_accesses();
  xmprt_fence();
  if (status)
    *status = 0;
}

void xmprt_sync_all(const xmprt_site *site, xmprt_nodes *nodes, int *status);
void xmprt_sync_image(const xmprt_site *site, xmprt_nodes *nodes, int image, int *status);
void xmprt_sync_images(const xmprt_site *site, xmprt_nodes *nodes, int count, const int *images,
                       int *status);
void xmprt_sync_images_all(const xmprt_site *site, xmprt_nodes *nodes, int *status);

/* A wait may have a null `node` and a `tag` of XMPRT_NONE, for any. */
void xmprt_post(const xmprt_site *site, const xmprt_ref *node, xmprt_index tag);
void xmprt_wait(const xmprt_site *site, const xmprt_ref *node, xmprt_index tag);

/* `acquired` and `status` are null where the directive lacks the clause. */
void xmprt_lock(const xmprt_site *site, const xmprt_coarray *coarray, xmprt_index image,
                const volatile void *local, int *acquired, int *status);
void xmprt_unlock(const xmprt_site *site, const xmprt_coarray *coarray, xmprt_index image,
                  const volatile void *local, int *status);

#ifdef __cplusplus
}
#endif

#endif
