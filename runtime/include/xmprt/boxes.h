/* The body of the one device kernel, which each model's header puts in a parallel loop.
 * Neighbouring threads take neighbouring words, so a GPU joins their accesses. */
#ifndef XMPRT_BOXES_H
#define XMPRT_BOXES_H

#include "device.h"

#define XMPRT_IN_KERNEL static __inline__ __attribute__((__always_inline__, __unused__))

/* A value to add may lie anywhere in a message, but its target is aligned. */
#define XMPRT_ADD_AS(type)                                                                         \
  do {                                                                                             \
    type value;                                                                                    \
    __builtin_memcpy(&value, source, sizeof value);                                                \
    *(type *)target = (type)(*(type *)target + value);                                             \
  } while (0)

XMPRT_IN_KERNEL void xmprt_add_word(void *target, const void *source, xmprt_box_operation operation,
                                    int word) {
  if (operation == XMPRT_ADD_BOOLS)
    *(__UINT8_TYPE__ *)target |= *(const __UINT8_TYPE__ *)source;
  else if (operation == XMPRT_ADD_FLOATS && word == 8)
    XMPRT_ADD_AS(double);
  else if (operation == XMPRT_ADD_FLOATS)
    XMPRT_ADD_AS(float);
  else if (word == 8)
    XMPRT_ADD_AS(__UINT64_TYPE__);
  else if (word == 4)
    XMPRT_ADD_AS(__UINT32_TYPE__);
  else if (word == 2)
    XMPRT_ADD_AS(__UINT16_TYPE__);
  else
    XMPRT_ADD_AS(__UINT8_TYPE__);
}

XMPRT_IN_KERNEL void xmprt_assign_word(void *target, const void *source, int word) {
  if (word == 8)
    *(__UINT64_TYPE__ *)target = *(const __UINT64_TYPE__ *)source;
  else if (word == 4)
    *(__UINT32_TYPE__ *)target = *(const __UINT32_TYPE__ *)source;
  else if (word == 2)
    *(__UINT16_TYPE__ *)target = *(const __UINT16_TYPE__ *)source;
  else
    *(__UINT8_TYPE__ *)target = *(const __UINT8_TYPE__ *)source;
}

/* Moves the n-th word of all the boxes. */
XMPRT_IN_KERNEL void xmprt_move_word(const xmprt_box *box, int count, xmprt_index n) {
  xmprt_index to = 0, from = 0;
  int loop;
  while (count > 1) {
    const int half = count / 2;
    box += box[half].start <= n ? half : 0;
    count -= half;
  }
  n -= box->start;
  for (loop = 0; loop < box->rank; loop++) {
    const xmprt_index outer = loop + 1 < box->rank ? n / box->counts[loop] : 0;
    const xmprt_index turn = n - outer * box->counts[loop];
    to += turn * box->target_strides[loop];
    from += turn * box->source_strides[loop];
    n = outer;
  }
  if (box->operation == XMPRT_ASSIGN_WORDS)
    xmprt_assign_word(box->target + to, box->source + from, box->word);
  else
    xmprt_add_word(box->target + to, box->source + from, box->operation, box->word);
}

#endif
