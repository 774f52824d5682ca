// Only some of the nodes that opened a file use it, which would otherwise hang.
// expect: run-error
// message: xmp_nc_dimension: 'unused.nc' was opened by
#include <xmp_netcdf.h>

#pragma xmp nodes p[*]

int main(void) {
  xmp_nc_t *file = xmp_nc_open("unused.nc", "w");
#pragma xmp task on p[0]
  xmp_nc_dimension(file, "x", 4); // <- here
  return xmp_nc_close(file);
}
