// A variable of several batches, whose rows are longer than a batch, written under one mapping and
// read under another. With PENUMBRA_THOROUGH set, each of the two nodes has over 2 GiB.
// ranks: 2
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <xmp_netcdf.h>

static long n;

#pragma xmp nodes p[*]
#pragma xmp template dealt[:]
#pragma xmp template blocked[:]
#pragma xmp distribute dealt[cyclic(1000)] onto p
#pragma xmp distribute blocked[block] onto p

static int write_numbers(const char *path) {
  long (*a)[n];
#pragma xmp align a[*][i] with dealt[i]
  a = xmp_malloc(xmp_desc_of(a), 2, n);
  for (int j = 0; j < 2; j++) {
#pragma xmp loop on dealt[i]
    for (long i = 0; i < n; i++)
      a[j][i] = j * n + i;
  }
  xmp_nc_t *file = xmp_nc_open(path, "w");
  xmp_nc_dimension(file, "row", 2);
  xmp_nc_dimension(file, "column", n);
  xmp_nc_variable(file, "numbers", XMP_NC_INT64, "row column");
  xmp_nc_write(file, "numbers", XMP_NC_WHOLE, xmp_desc_of(a), NULL);
  free(a);
  return xmp_nc_close(file);
}

static long count_wrong(const char *path) {
  long (*b)[n];
#pragma xmp align b[*][i] with blocked[i]
#pragma xmp shadow b[0][1]
  b = xmp_malloc(xmp_desc_of(b), 2, n);
  xmp_nc_t *file = xmp_nc_open(path, "r");
  xmp_nc_read(file, "numbers", XMP_NC_WHOLE, xmp_desc_of(b), NULL);
  long wrong = xmp_nc_close(file);
#pragma xmp loop on blocked[i] reduction(+:wrong)
  for (long i = 0; i < n; i++)
    wrong += (b[0][i] != i) + (b[1][i] != n + i);
  free(b);
  return wrong;
}

int main(void) {
  const char *thorough = getenv("PENUMBRA_THOROUGH");
  n = thorough && *thorough ? 280000001 : 4500001;
#pragma xmp template_fix dealt[n]
#pragma xmp template_fix blocked[n]
  const int failed = write_numbers("large.nc") != 0 || count_wrong("large.nc") != 0;
  if (xmpc_node_num() == 0) {
    unlink("large.nc");
    puts(failed ? "FAIL" : "PASS");
  }
  return failed;
}
