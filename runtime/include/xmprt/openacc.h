/* The xmprt_device for OpenACC's current device. */
#ifndef XMPRT_OPENACC_H
#define XMPRT_OPENACC_H

#include "boxes.h"

#include <openacc.h>

/* A program may also change the type of its device. */
static int xmprt_openacc_number(void) {
  const acc_device_t type = acc_get_device_type();
  return (int)type << 16 | acc_get_device_num(type);
}

static void *xmprt_openacc_mapped(void *host, xmprt_index bytes) {
  return acc_is_present(host, (size_t)bytes) ? acc_deviceptr(host) : 0;
}

static void *xmprt_openacc_allocate(xmprt_index bytes) { return acc_malloc((size_t)bytes); }

static void xmprt_openacc_upload(void *device, const void *host, xmprt_index bytes) {
  acc_memcpy_to_device(device, (void *)(__UINTPTR_TYPE__)host, (size_t)bytes);
}

static void xmprt_openacc_download(void *host, const void *device, xmprt_index bytes) {
  acc_memcpy_from_device(host, (void *)(__UINTPTR_TYPE__)device, (size_t)bytes);
}

static void xmprt_openacc_copy(const xmprt_box *boxes, int count, xmprt_index words) {
  xmprt_index n;
#pragma acc parallel loop gang vector deviceptr(boxes)
  for (n = 0; n < words; n++)
    xmprt_move_word(boxes, count, n);
}

static void xmprt_openacc_enter(void *host, xmprt_index bytes) { acc_create(host, (size_t)bytes); }

static void xmprt_openacc_leave(void *host, xmprt_index bytes, int finalize) {
  if (finalize)
    acc_delete_finalize(host, (size_t)bytes);
  else
    acc_delete(host, (size_t)bytes);
}

static const xmprt_device xmprt_openacc = {xmprt_openacc_number,   xmprt_openacc_mapped,
                                           xmprt_openacc_allocate, acc_free,
                                           xmprt_openacc_upload,   xmprt_openacc_download,
                                           xmprt_openacc_copy,     xmprt_openacc_enter,
                                           xmprt_openacc_leave,    acc_wait_all};

#endif
