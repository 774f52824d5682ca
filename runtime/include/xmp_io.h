/* XcalableMP's global I/O. docs/global-io.md describes each function.
 *
 * Names that end in _all are collective over the node set that opened the file. Reads and writes
 * return the bytes that the caller moved, or a negative number; an int result is 0 on success. */
#ifndef XMP_IO_H
#define XMP_IO_H

#include "xmp.h"

#include <stdio.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

xmp_range_t *xmp_allocate_range(int n_dim);
void xmp_set_range(xmp_range_t *range, int i_dim, int lb, int length, int step);
void xmp_free_range(xmp_range_t *range);

xmp_file_t *xmp_fopen_all(const char *fname, const char *amode);
int xmp_fclose_all(xmp_file_t *file);
int xmp_file_sync_all(xmp_file_t *file);

int xmp_file_set_view_all(xmp_file_t *file, long long disp, xmp_desc_t d, xmp_range_t *range);
int xmp_file_clear_view_all(xmp_file_t *file, long long disp);

int xmp_fseek(xmp_file_t *file, long long offset, int whence);
int xmp_fseek_shared(xmp_file_t *file, long long offset, int whence);
int xmp_fseek_shared_all(xmp_file_t *file, long long offset, int whence);
long long xmp_ftell(xmp_file_t *file);
long long xmp_ftell_shared(xmp_file_t *file);

ssize_t xmp_fread(xmp_file_t *file, void *buffer, size_t size, size_t count);
ssize_t xmp_fwrite(xmp_file_t *file, const void *buffer, size_t size, size_t count);
ssize_t xmp_fread_all(xmp_file_t *file, void *buffer, size_t size, size_t count);
ssize_t xmp_fwrite_all(xmp_file_t *file, const void *buffer, size_t size, size_t count);
ssize_t xmp_fread_shared(xmp_file_t *file, void *buffer, size_t size, size_t count);
ssize_t xmp_fwrite_shared(xmp_file_t *file, const void *buffer, size_t size, size_t count);
ssize_t xmp_fread_darray_all(xmp_file_t *file, xmp_desc_t d, xmp_range_t *range);
ssize_t xmp_fwrite_darray_all(xmp_file_t *file, xmp_desc_t d, xmp_range_t *range);

#ifdef __cplusplus
}
#endif

#endif
