/* The xmprt_device for OpenMP's default device. */
#ifndef XMPRT_OPENMP_H
#define XMPRT_OPENMP_H

#pragma omp declare target
#include "boxes.h"
#pragma omp end declare target

/* As in <omp.h>, which would bring in the C library before the user's own _GNU_SOURCE. */
int omp_get_default_device(void);
int omp_get_initial_device(void);
int omp_target_is_present(const void *, int);
void *omp_target_alloc(__SIZE_TYPE__, int);
void omp_target_free(void *, int);
int omp_target_memcpy(void *, const void *, __SIZE_TYPE__, __SIZE_TYPE__, __SIZE_TYPE__, int, int);

/* gcc 12 lacks omp_get_mapped_ptr. */
static char *xmprt_openmp_address(char *host) {
  char *address = 0;
  if (!omp_target_is_present(host, omp_get_default_device()))
    return 0;
#pragma omp target data use_device_ptr(host)
  address = host;
  return address;
}

/* OpenMP answers only for single bytes, and the two ends may belong to different copies. */
static void *xmprt_openmp_mapped(void *host, xmprt_index bytes) {
  char *first = xmprt_openmp_address((char *)host);
  return first && xmprt_openmp_address((char *)host + bytes - 1) == first + bytes - 1 ? first : 0;
}

static void *xmprt_openmp_allocate(xmprt_index bytes) {
  return omp_target_alloc((__SIZE_TYPE__)bytes, omp_get_default_device());
}

static void xmprt_openmp_release(void *device) {
  omp_target_free(device, omp_get_default_device());
}

static void xmprt_openmp_transfer(void *target, int to, const void *source, int from,
                                  xmprt_index bytes) {
  if (omp_target_memcpy(target, source, (__SIZE_TYPE__)bytes, 0, 0, to, from) != 0)
    xmprt_fail(0, "OpenMP could not copy %ld bytes from device %d to device %d", bytes, from, to);
}

static void xmprt_openmp_upload(void *device, const void *host, xmprt_index bytes) {
  xmprt_openmp_transfer(device, omp_get_default_device(), host, omp_get_initial_device(), bytes);
}

static void xmprt_openmp_download(void *host, const void *device, xmprt_index bytes) {
  xmprt_openmp_transfer(host, omp_get_initial_device(), device, omp_get_default_device(), bytes);
}

static void xmprt_openmp_copy(const xmprt_box *boxes, int count, xmprt_index words) {
  xmprt_index n;
#pragma omp target teams distribute parallel for is_device_ptr(boxes)
  for (n = 0; n < words; n++)
    xmprt_move_word(boxes, count, n);
}

static void xmprt_openmp_enter(void *host, xmprt_index bytes) {
  __attribute__((__unused__)) char *first = (char *)host;
#pragma omp target enter data map(alloc : first[0 : bytes])
}

static void xmprt_openmp_leave(void *host, xmprt_index bytes, int finalize) {
  __attribute__((__unused__)) char *first = (char *)host;
  if (finalize) {
#pragma omp target exit data map(delete : first[0 : bytes])
  } else {
#pragma omp target exit data map(release : first[0 : bytes])
  }
}

static void xmprt_openmp_wait(void) {
#pragma omp taskwait
}

static const xmprt_device xmprt_openmp = {
    omp_get_default_device, xmprt_openmp_mapped,   xmprt_openmp_allocate, xmprt_openmp_release,
    xmprt_openmp_upload,    xmprt_openmp_download, xmprt_openmp_copy,     xmprt_openmp_enter,
    xmprt_openmp_leave,     xmprt_openmp_wait};

#endif
