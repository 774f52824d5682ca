/* Directives on device copies, and sections of global arrays in OpenACC and OpenMP directives.
 *
 * The runtime links no offload library and holds no device code. A file that needs a device
 * includes openacc.h or openmp.h from this folder, which its own compiler turns into a table of
 * functions, and passes that table to each call. Operands are named by their host addresses
 * throughout. */
#ifndef XMPRT_DEVICE_H
#define XMPRT_DEVICE_H

#include "../xmprt.h"

#ifdef __cplusplus
extern "C" {
#endif

#define XMPRT_BOX_RANK 8

typedef enum {
  XMPRT_ASSIGN_WORDS,
  XMPRT_ADD_INTEGERS,
  XMPRT_ADD_FLOATS, /* float or double, by the size of the word */
  XMPRT_ADD_BOOLS
} xmprt_box_operation;

/* A loop nest over words of 1, 2, 4 or 8 bytes, innermost loop first. Strides are in bytes. */
typedef struct {
  xmprt_index start; /* how many words the boxes before this one have */
  char *target;
  const char *source;
  xmprt_box_operation operation;
  int word, rank;
  xmprt_index counts[XMPRT_BOX_RANK], target_strides[XMPRT_BOX_RANK],
      source_strides[XMPRT_BOX_RANK];
} xmprt_box;

/* All of these act on the current device, and return when they are done. */
typedef struct {
  int (*number)(void);
  /* The device address of these host bytes, or null unless all of them are present. */
  void *(*mapped)(void *host, xmprt_index bytes);
  void *(*allocate)(xmprt_index bytes); /* null on failure */
  void (*release)(void *device);
  void (*upload)(void *device, const void *host, xmprt_index bytes);
  void (*download)(void *host, const void *device, xmprt_index bytes);
  /* The only kernel. The list is on the device, and no two of its words have one target. */
  void (*copy)(const xmprt_box *boxes, int count, xmprt_index words);
  /* `enter data` and `exit data`, without a transfer. */
  void (*enter)(void *host, xmprt_index bytes);
  void (*leave)(void *host, xmprt_index bytes, int finalize);
  void (*wait)(void); /* for the program's asynchronous work */
} xmprt_device;

/* ---- The directives with `acc`, otherwise as in xmprt.h ---- */

void xmprt_device_reflect(xmprt_site *site, int count, const xmprt_field *fields,
                          const xmprt_width *widths, unsigned flags, xmprt_index async,
                          const xmprt_device *device);
void xmprt_device_reduce_shadow(xmprt_site *site, int count, const xmprt_field *fields,
                                const xmprt_width *widths, unsigned flags, xmprt_index async,
                                const xmprt_device *device);
void xmprt_device_reduction(xmprt_site *site, int count, const xmprt_reduced *items,
                            const xmprt_ref *on, xmprt_index async, const xmprt_device *device);
void xmprt_device_begin_loop_reduction(xmprt_site *site, int count, const xmprt_reduced *items,
                                       const xmprt_ref *on, const xmprt_device *device);
void xmprt_device_end_loop_reduction(xmprt_site *site, int count, const xmprt_reduced *items,
                                     const xmprt_ref *on, const xmprt_device *device);
void xmprt_device_bcast(xmprt_site *site, int count, const xmprt_operand *variables,
                        const xmprt_ref *from, const xmprt_ref *on, xmprt_index async,
                        const xmprt_device *device);
/* The device of a side on the host is null. */
void xmprt_device_gmove(xmprt_site *site, const xmprt_operand *left, const xmprt_operand *right,
                        xmprt_gmove_mode mode, xmprt_index async, const xmprt_device *left_device,
                        const xmprt_device *right_device);
/* From now on, whenever this node waits it lets a gmove in or out reach its device copies. */
void xmprt_serve_device(const xmprt_device *device);
void xmprt_wait_for_device(const xmprt_device *device);

/* ---- reflect_init and reflect_do, with or without a device ---- */

/* Local. Records the widths and flags for each array. */
void xmprt_reflect_init(const xmprt_site *site, int count, const xmprt_field *fields,
                        const xmprt_width *widths, unsigned flags, const xmprt_device *device);

enum { XMPRT_AS_RECORDED = 2 }; /* the flag that makes a reflect a reflect_do */

/* ---- Global arrays in data clauses. All local. A null device shares the host's memory. ---- */

/* How many elements this node stores at `data`, the shadow included; none at a null pointer. */
xmprt_index xmprt_part_size(const xmprt_site *site, xmprt_array *array, const volatile void *data);

enum {
  XMPRT_TO_DEVICE = 1,
  XMPRT_FROM_DEVICE = 2,
  XMPRT_ALWAYS = 4,     /* transfer also what was present, or stays so */
  XMPRT_PRESENT = 8,    /* fail if it is not */
  XMPRT_FINALIZE = 16,  /* drop the copy however often it was entered */
  XMPRT_AFTER_WAIT = 32 /* the directive is asynchronous, or waits for some that are */
};

/* The device gets room for the node's whole part. What moves is the elements of the section that
 * the node owns; with null subscripts, the whole part. */
typedef struct {
  xmprt_field field;
  const xmprt_subscript *subscripts;
  unsigned flags;
} xmprt_section;

typedef struct xmprt_mapping xmprt_mapping;

xmprt_mapping *xmprt_begin_data(const xmprt_site *site, const xmprt_device *device, int count,
                                const xmprt_section *sections);
void xmprt_end_data(xmprt_mapping *const *mapping); /* for `__attribute__((cleanup))` */
void xmprt_enter_data(const xmprt_site *site, const xmprt_device *device, int count,
                      const xmprt_section *sections);
void xmprt_exit_data(const xmprt_site *site, const xmprt_device *device, int count,
                     const xmprt_section *sections);
/* The program's own `exit data` may have dropped the copy, and with it all its sections. */
void xmprt_after_exit(const xmprt_device *device, const volatile void *data);
void xmprt_update(const xmprt_site *site, const xmprt_device *device, int count,
                  const xmprt_section *sections);
/* Of the one section's array; its host address if `count` is 0, or if it may be absent and is. */
void *xmprt_device_address(const xmprt_site *site, const xmprt_device *device, int count,
                           const xmprt_section *section);
/* What a function that may run on a device knows of a declared array. */
typedef struct {
  void *data;
  xmprt_array array;
} xmprt_mirror;

xmprt_mirror xmprt_mirror_for(const xmprt_site *site, const xmprt_device *device,
                              xmprt_array *array, const volatile void *data);

/* Fails unless a `device` clause names the current device. */
void xmprt_require_device(const xmprt_site *site, const xmprt_device *device, int number);

#ifdef __cplusplus
}
#endif

#endif
