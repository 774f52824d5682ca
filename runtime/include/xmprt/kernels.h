/* Kernels and their queue.
 *
 * A kernel is a loop nest, printed as a function over any box of its iterations. Inside a time loop
 * the queue is open: kernels and exchanges are only noted, and scalar code goes on to later steps.
 * The runtime then runs several steps together, tile by tile.
 *
 *   XMPRT_OPEN_QUEUE(xmp_open)
 *   for (int step = 0; step < steps; step++) {
 *     xmprt_queue_exchange(...);
 *     if (xmprt_takes_kernels()) xmprt_submit(...); else xmp_kernel21(&xmp_arguments, xmp_box);
 *     *XMPRT_TOUCHED(..., &grid->time) += dt;       runs the queue if a kernel in it reads that
 *     XMPRT_PAUSED(..., printf("%d\n", step));      runs the queue, and closes it for the call
 *   } */
#ifndef XMPRT_KERNELS_H
#define XMPRT_KERNELS_H

#include "optimize.h"

/* For an inline function that takes only the address, so that gcc does not warn of uninitialised
 * memory when it leaves the call. For the same reason, the runtime itself is given numbers. */
#if __GNUC__ >= 11 && !defined __clang__ && !defined __OPTIMIZE__
#define XMPRT_UNREAD(position) __attribute__((__access__(__none__, position)))
#else
#define XMPRT_UNREAD(position)
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Kernels ---- */

#define XMPRT_AXES 3
#define XMPRT_NO_AXIS (-1)

enum {
  XMPRT_LEADS_WITH_FIRST_AXIS = 1, /* its outermost loop counts up along axis 0 */
  XMPRT_ACCUMULATES = 2,           /* in variables, so its iterations keep their order */
  XMPRT_THREADED = 4,
  XMPRT_RUNS_AT_ONCE = 8, /* its results are needed next */
  XMPRT_WRITES_TEXT = 16  /* it may store chars */
};

typedef struct {
  xmprt_site site;
  int end_line;
  void (*run)(const void *arguments, const xmprt_range *box);
  __SIZE_TYPE__ argument_bytes;
  unsigned flags;
  int loop_count; /* of those that the box gives a range */
  int axes[XMPRT_AXES];
} xmprt_kernel;

/* The least and the greatest subscript, less the variable of the nest's loop along the axis if it
 * has one. Either may be XMPRT_NONE. */
typedef struct {
  int axis;
  xmprt_index low, high;
} xmprt_offsets;

typedef struct {
  xmprt_field field;
  int writes;
  const xmprt_offsets *dimensions;
} xmprt_nest_access;

/* Memory outside global arrays that a kernel reads when it runs. A size of 0 stands for all of the
 * object that `start` points into. */
typedef struct {
  const volatile void *start;
  __SIZE_TYPE__ size;
} xmprt_plain_read;

/* Runs the kernel over `box`, now or later. */
void xmprt_submit(xmprt_kernel *kernel, const void *arguments, const xmprt_range *box,
                  int access_count, const xmprt_nest_access *accesses, int read_count,
                  const xmprt_plain_read *reads);

/* As xmprt_exchange with no `async`, now or later. */
void xmprt_queue_exchange(xmprt_site *site, int count, const xmprt_field *fields,
                          const xmprt_halo *halos, int *is_done);

/* ---- The queue ---- */

typedef struct {
  int is_open;    /* the code that runs now tells the runtime before it looks at any array */
  int is_wanted;  /* the tuner has not chosen to run kernels as written */
  int is_pending; /* something waits in it */
} xmprt_queue_state;

/* Only the thread that started XMP ever wants kernels. */
extern __thread xmprt_queue_state xmprt_queue __attribute__((__tls_model__("initial-exec")));

/* For xmprt/serial.h: memory may be stale, or touched by the queue. It is 0 while a kernel runs. */
extern int xmprt_is_watching;

void xmprt_run_queue(void);
/* Runs the queue if it may write those bytes, or read them and `writes` is set. */
void xmprt_touch(xmprt_index start, __SIZE_TYPE__ size, int writes);

XMPRT_INLINE int xmprt_takes_kernels(void) { return xmprt_queue.is_open & xmprt_queue.is_wanted; }

XMPRT_INLINE void xmprt_empty_queue(void) {
  if (xmprt_queue.is_pending)
    xmprt_run_queue();
}

/* Returns whether it was open. */
XMPRT_INLINE int xmprt_set_open(int is_open) {
  const int was_open = xmprt_queue.is_open;
  if (!is_open)
    xmprt_empty_queue();
  xmprt_queue.is_open = is_open;
  return was_open;
}
XMPRT_INLINE void xmprt_restore_queue(const int *was_open) { xmprt_set_open(*was_open); }

XMPRT_UNREAD(1)
XMPRT_INLINE void xmprt_before_access(const volatile void *start, __SIZE_TYPE__ size, int writes) {
  if (xmprt_queue.is_pending)
    xmprt_touch((xmprt_index)start, size, writes);
}

/* The end of a variable's life counts as a store to it. */
XMPRT_INLINE void xmprt_end_variable(const xmprt_plain_read *variable) {
  xmprt_before_access(variable->start, variable->size, 1);
}
XMPRT_INLINE void xmprt_end_arrays(const int *unused) {
  (void)unused;
  xmprt_empty_queue();
}

/* These declare a variable, and hold to the end of its block. */
#define XMPRT_OPEN_QUEUE(name) const int name XMPRT_SCOPED(xmprt_restore_queue) = xmprt_set_open(1);
#define XMPRT_PAUSE_QUEUE(name)                                                                    \
  const int name XMPRT_SCOPED(xmprt_restore_queue) = xmprt_set_open(0);
#define XMPRT_GUARD_VARIABLE(name, variable)                                                       \
  const xmprt_plain_read name XMPRT_SCOPED(xmprt_end_variable) = {&variable, sizeof variable};
#define XMPRT_GUARD_ARRAYS(name) const int name XMPRT_SCOPED(xmprt_end_arrays) = 0;

/* A call. `name` is free for a variable. */
#define XMPRT_PAUSED(name, ...) (__extension__({ XMPRT_PAUSE_QUEUE(name) __VA_ARGS__; }))

/* What a function's own file has proved of it, told to the files that call it:
 *
 *   keeps_queue   it tells the runtime before it looks at an array
 *   only_reads    it changes nothing but its own variables
 *
 * That file defines a variable with the function's address. The callers' weak definitions hold 0.
 */
typedef void (*xmprt_function)(void);
#define XMPRT_PROMISES(what, function)                                                             \
  extern __attribute__((__visibility__("hidden"))) xmprt_function xmp_##what##_##function;         \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wdeprecated-declarations\"")   \
      xmprt_function xmp_##what##_##function = (xmprt_function)(function);                         \
  _Pragma("GCC diagnostic pop")
#define XMPRT_MAY_PROMISE(what, function)                                                          \
  extern                                                                                           \
      __attribute__((__visibility__("hidden"), __weak__)) xmprt_function xmp_##what##_##function;  \
  xmprt_function xmp_##what##_##function = 0;
#define XMPRT_ADDRESS_OF(function) ((xmprt_function)(__UINTPTR_TYPE__)(function))
#define XMPRT_HAS_PROMISED(what, function) (xmp_##what##_##function == XMPRT_ADDRESS_OF(function))

#define XMPRT_PAUSED_UNLESS_KEPT(name, is_kept, ...)                                               \
  (__extension__({                                                                                 \
    const int name XMPRT_SCOPED(xmprt_restore_queue) =                                             \
        xmprt_set_open(xmprt_queue.is_open && is_kept);                                            \
    __VA_ARGS__;                                                                                   \
  }))

/* A pointer, once `before` has seen what it points at. */
#define XMPRT_TOUCHED(before, name, writes, ...)                                                   \
  (__extension__({                                                                                 \
    __auto_type name = (__VA_ARGS__);                                                              \
    before(name, sizeof *name, writes);                                                            \
    name;                                                                                          \
  }))

/* ---- Instruction sets ----
 *
 * Without -march, a kernel is also compiled for AVX2, and the loader chooses. That has no fused
 * multiply-add, so the bits are those of the user's flags. AVX-512 is left out: on rows that are
 * not aligned, each of its loads spans two cache lines, which made stencils up to 40% slower on an
 * Ice Lake. */
#if defined __x86_64__ && defined __OPTIMIZE__ && !defined __AVX__ && !defined __FAST_MATH__ &&    \
    !defined __OPTIMIZE_SIZE__ && !defined __SANITIZE_THREAD__ && defined __SSE2_MATH__
#define XMPRT_HAS_CLONES 1
#endif

#if defined __clang__ && defined XMPRT_HAS_CLONES
#define XMPRT_INLINES_CALLS /* Clang cannot combine the two */
#else
#define XMPRT_INLINES_CALLS __attribute__((__flatten__))
#endif

#if defined __clang__ && defined XMPRT_HAS_CLONES
#define XMPRT_KERNEL __attribute__((__target_clones__("avx2", "default")))
#elif defined __clang__ || __GNUC__ < 12 || !defined __OPTIMIZE__ || defined __OPTIMIZE_SIZE__
/* Before version 12, gcc's `optimize` attribute drops flags of the command line. */
#define XMPRT_KERNEL __attribute__((__noinline__))
#elif defined XMPRT_HAS_CLONES
#define XMPRT_KERNEL __attribute__((__target_clones__("avx2", "default"), __optimize__("O3")))
#else
/* -O3 unrolls a short loop over neighbours, so that the loop around it vectorises. */
#define XMPRT_KERNEL __attribute__((__noinline__, __optimize__("O3")))
#endif

#ifdef __cplusplus
}
#endif

#endif
