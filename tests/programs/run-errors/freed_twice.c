// xmp_free is given storage that free has released.
// expect: run-error
// message: freed already
#include <stdlib.h>
#include <xmp.h>

#pragma xmp nodes p[2]
#pragma xmp template t[8]
#pragma xmp distribute t[block] onto p
double *u;
#pragma xmp align u[i] with t[i]

int main(void) {
  double *alias = u = xmp_malloc(xmp_desc_of(u), 8);
  free(alias);
  xmp_free(xmp_desc_of(u)); /* <- here */
  return 0;
}
