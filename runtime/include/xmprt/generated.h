/* The header that all generated code includes. */
#ifndef XMPRT_GENERATED_H
#define XMPRT_GENERATED_H

/* The code was translated under this macro, whoever compiles it now. */
#ifndef _XCALABLEMP
#define _XCALABLEMP 1
#endif

#ifdef __clang__
/* A loop that is marked independent need not be one that Clang can vectorise. */
#pragma clang diagnostic ignored "-Wpass-failed"
#define XMPRT_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
/* That mark would also let Clang reorder a floating-point sum. */
#define XMPRT_INDEPENDENT_BUT_FOR_SCALARS
/* What a header offers need not be used, but Clang takes a pasted one for the main file. */
#define XMPRT_BEGIN_HEADER                                                                         \
  _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wunused\"")
#define XMPRT_END_HEADER _Pragma("clang diagnostic pop")
#define XMPRT_NOT_INLINED
#else
/* Inlined into a time loop, a nest overflows gcc 12's estimates of how often code runs. Its
 * vectorised loop then looks rare, and loses its registers to the remainder loop. */
#define XMPRT_NOT_INLINED __attribute__((__noinline__))
#define XMPRT_BEGIN_HEADER
#define XMPRT_END_HEADER
#define XMPRT_INDEPENDENT _Pragma("GCC ivdep")
#define XMPRT_INDEPENDENT_BUT_FOR_SCALARS _Pragma("GCC ivdep")
#endif

/* Of a variable that stands in for one of the program's, under its name. */
#define XMPRT_HIDING(declaration)                                                                  \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"") declaration;       \
  _Pragma("GCC diagnostic pop")

#include "layout_begin.h"

#include "../xmprt.h"
#include "check.h"
#include "coarrays.h"
#include "device.h"
#include "kernels.h"
#include "loops.h"
#include "optimize.h"
#include "safety.h"
#include "sections.h"

#include "layout_end.h"

/* A statement that stops the compilation if the translator was wrong about an array's type. */
#define XMPRT_CONFIRM(name, fact)                                                                  \
  {                                                                                                \
    __extension__ _Static_assert(fact, "xmpcc and the C compiler see different types for " name);  \
  }

/* clang-format off */
#define XMPRT_FORMAT(kind, width) {kind, width, 0, XMPRT_OPAQUE, XMPRT_NONE}
#define XMPRT_GBLOCK_FORMAT(map, type, length) {XMPRT_GBLOCK, XMPRT_NONE, map, type, length}
/* clang-format on */

#define XMPRT_UNUSED __attribute__((__unused__))

/* A system macro may drop the one copy of its argument that names a site. */
#define XMPRT_SITE XMPRT_UNUSED xmprt_site

/* Any object pointer without its qualifiers. */
#define XMPRT_ADDRESS(pointer) ((void *)(__UINTPTR_TYPE__)(pointer))

#define XMPRT_EXTENT_OF(array) xmprt_count_of(sizeof(array), sizeof((array)[0]))

/* The lvalue, once xmprt_check_local has seen it. */
#define XMPRT_WATCHED(site, flags, ...)                                                            \
  (*__extension__({                                                                                \
    __auto_type xmp_address = &(__VA_ARGS__);                                                      \
    xmprt_check_local(site, flags, xmp_address);                                                   \
    xmp_address;                                                                                   \
  }))

#define XMPRT_REGISTER(declare, needs)                                                             \
  static void __attribute__((__constructor__)) xmp_register(void) {                                \
    xmprt_register_v1(declare, needs);                                                             \
  }

XMPRT_INLINE void *xmprt_mirrored_data(const xmprt_mirror *mirror) { return mirror->data; }
XMPRT_INLINE const xmprt_array *xmprt_mirrored_array(const xmprt_mirror *mirror) {
  return &mirror->array;
}

/* Whether a variable of a location reduction differs from its copy, which it then replaces. */
XMPRT_INLINE int xmprt_has_changed(void *copy, const void *variable, __SIZE_TYPE__ size) {
  if (__builtin_memcmp(copy, variable, size) == 0)
    return 0;
  __builtin_memcpy(copy, variable, size);
  return 1;
}

#endif
