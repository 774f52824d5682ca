/* Distributed arrays as variables of NetCDF files. docs/netcdf.md describes each function.
 *
 * Every call is collective over the node set that opened the file, with the same arguments on all
 * of it. An int result is 0 on success. The first failure prints its cause and fails every later
 * call on that file, so it is enough to check xmp_nc_close. */
#ifndef XMP_NETCDF_H
#define XMP_NETCDF_H

#include "xmp_config.h"
#include "xmp_io.h"

#if !XMP_HAS_NETCDF
#error "xmp_netcdf.h needs PnetCDF (libpnetcdf-dev), and this runtime was built without it"
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct xmp_nc xmp_nc_t;

/* How numbers are stored. The values are those of NetCDF's nc_type. */
typedef enum {
  XMP_NC_BYTE = 1,
  XMP_NC_SHORT = 3,
  XMP_NC_INT,
  XMP_NC_FLOAT,
  XMP_NC_DOUBLE,
  XMP_NC_UBYTE,
  XMP_NC_USHORT,
  XMP_NC_UINT,
  XMP_NC_INT64,
  XMP_NC_UINT64
} xmp_nc_type;

#define XMP_NC_UNLIMITED (-__LONG_LONG_MAX__) /* the length of the dimension that grows */
#define XMP_NC_WHOLE (-__LONG_LONG_MAX__ - 1) /* for a record: all of the variable */
#define XMP_NC_GLOBAL ((const char *)0)       /* for a variable: the file itself */

/* "r" reads and "r+" also changes values in place. "w" makes a new file, which takes the place of
 * `path` in one step when xmp_nc_close succeeds, and otherwise leaves it as it was. */
xmp_nc_t *xmp_nc_open(const char *path, const char *mode);
int xmp_nc_close(xmp_nc_t *file);

/* Definitions come before a new file's first values. `dimensions` are names, as in "time y x". */
int xmp_nc_dimension(xmp_nc_t *file, const char *name, long long length);
int xmp_nc_variable(xmp_nc_t *file, const char *name, xmp_nc_type type, const char *dimensions);
int xmp_nc_set_text(xmp_nc_t *file, const char *variable, const char *name, const char *text);
int xmp_nc_set_number(xmp_nc_t *file, const char *variable, const char *name, xmp_nc_type type,
                      double number);

/* A distributed array, or with a range a section of it. */
int xmp_nc_write(xmp_nc_t *file, const char *variable, long long record, xmp_desc_t array,
                 const xmp_range_t *range);
int xmp_nc_read(xmp_nc_t *file, const char *variable, long long record, xmp_desc_t array,
                const xmp_range_t *range);

/* Values that every node has, such as coordinates. */
int xmp_nc_write_values(xmp_nc_t *file, const char *variable, long long record,
                        const double *values, size_t count);
int xmp_nc_read_values(xmp_nc_t *file, const char *variable, long long record, double *values,
                       size_t count);

/* Whether the attribute exists, or with a null `name` the variable. */
int xmp_nc_has(xmp_nc_t *file, const char *variable, const char *name);
/* Negative on failure. */
long long xmp_nc_length(xmp_nc_t *file, const char *dimension);
int xmp_nc_get_text(xmp_nc_t *file, const char *variable, const char *name, char *text,
                    size_t size);
int xmp_nc_get_number(xmp_nc_t *file, const char *variable, const char *name, double *number);

#ifdef __cplusplus
}
#endif

#endif
