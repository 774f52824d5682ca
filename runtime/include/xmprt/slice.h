/* A slice: the part of a loop nest, or of a function, that decides which addresses it touches.
 *
 * The translator writes it as a table of instructions over integer registers, and the runtime
 * interprets that with the run's own sizes and pointers. `for (j = 0; j < n; j++) a[j] = 0;` is
 *
 *   CONSTANT j 0;  LOOP;  TEST j < n;  MULTIPLY x j 8;  ADD x a x;  WRITE x 8;  NEXT;  ADD j j 1;
 * END */
#ifndef XMPRT_SLICE_H
#define XMPRT_SLICE_H

#include "descriptors.h"

typedef enum {
  /* These set `target`. */
  XMPRT_OP_CONSTANT, /* to `value` */
  XMPRT_OP_ADDRESS,  /* to addresses[value] */
  XMPRT_OP_UNKNOWN,
  XMPRT_OP_PRIVATE, /* to a pointer at memory that no other iteration or rank can see */
  XMPRT_OP_COPY,
  XMPRT_OP_ADD,
  XMPRT_OP_SUBTRACT,
  XMPRT_OP_MULTIPLY,
  XMPRT_OP_DIVIDE, /* these four take `value` 1 for unsigned operands */
  XMPRT_OP_REMAINDER,
  XMPRT_OP_LESS,
  XMPRT_OP_SHIFT_RIGHT,
  XMPRT_OP_SHIFT_LEFT,
  XMPRT_OP_EQUAL,
  XMPRT_OP_AND,
  XMPRT_OP_OR,
  XMPRT_OP_XOR,
  XMPRT_OP_CONVERT, /* to `value` bits, signed if that is negative */
  XMPRT_OP_WITHIN, /* to `left`, or if that is unknown anywhere in the `value` bytes from `right` */
  XMPRT_OP_LOAD, /* to the integer at `left`, of `right` bytes and signed if that is negative, or to
                    the pointer there if that is 0; `value` is an xmprt_need */

  /* `right` holds the number of bytes at `left`. */
  XMPRT_OP_READ,
  XMPRT_OP_READ_ABOVE, /* before the kernel runs, so the nest must not change them */
  XMPRT_OP_WRITE,

  /* Of those that open a block, `value` is the position of its ELSE or END. */
  XMPRT_OP_IF, /* `left` is not 0 */
  XMPRT_OP_ELSE,
  XMPRT_OP_LOOP,
  XMPRT_OP_BOXED_LOOP,  /* `target` takes the values of range `left` of the box; it has no TEST */
  XMPRT_OP_TEST,        /* the loop goes on while left < right, or left != right if `value` is 1 */
  XMPRT_OP_NEXT,        /* where CONTINUE leads */
  XMPRT_OP_INDEPENDENT, /* the kernel may mix the turns of this loop, so none may write what another
                           touches */
  XMPRT_OP_END,
  XMPRT_OP_BREAK,
  XMPRT_OP_CONTINUE,
  XMPRT_OP_RETURN,
  /* addresses[value] points at the pointer to the callee's slice. Its results and then its
   * parameters are the `left` registers from `target`, and `right` is the xmprt_need of the
   * results. */
  XMPRT_OP_CALL
} xmprt_operation;

/* What a value is for. Memory that only decides a condition is not worth a message. */
typedef enum {
  XMPRT_UNUSED_VALUE,
  XMPRT_FOR_CONDITION,
  XMPRT_FOR_RESULT,
  XMPRT_FOR_ADDRESS
} xmprt_need;

typedef struct {
  int operation, target, left, right;
  xmprt_index value;
} xmprt_instruction;

/* The first registers are a function's results, and then come its parameters or a nest's inputs. */
typedef struct {
  int result_count, parameter_count, register_count, length;
  int has_pointers_in_gaps; /* between the bytes that it touches, so those must not be sent along */
  const xmprt_instruction *code;
  const volatile void *const *addresses;
} xmprt_slice;

#endif
