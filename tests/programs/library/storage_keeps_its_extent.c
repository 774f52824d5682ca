// Storage that is shorter than its template keeps its extent through an assignment and a call, and
// either way of freeing takes it, also with an operation pending.
// ranks: 1 3
#include <stdio.h>
#include <stdlib.h>
#include <xmp.h>

#pragma xmp nodes p[*]
#pragma xmp template t[12]
#pragma xmp distribute t[block] onto p
int *u, *v;
#pragma xmp align [i] with t[i] :: u, v
#pragma xmp shadow [1] :: u, v

static int wraps_at(int extent, int *a) {
#pragma xmp align a[i] with t[i]
#pragma xmp shadow a[1]
  int ok = xmp_array_gsize(xmp_desc_of(a), 1) == extent;
#pragma xmp loop on t[i]
  for (int i = 0; i < extent; i++)
    a[i] = i;
#pragma xmp reflect (a) width(/periodic/1)
#pragma xmp task on t[0]
  ok = ok && a[-1] == extent - 1;
  return ok;
}

int main(void) {
  u = xmp_malloc(xmp_desc_of(u), 7);
  v = u;
  u = xmp_malloc(xmp_desc_of(u), (short)10);
  int ok = wraps_at(7, v);
  ok &= wraps_at(10, u);
  ok &= xmp_array_gsize(xmp_desc_of(v), 1) == 7;
#pragma xmp reduction(&&:ok)
#pragma xmp reflect (u) async(1)
  free(u);
  xmp_free(xmp_desc_of(v));
  free(malloc(10));
#pragma xmp task on p[0]
  puts(ok ? "PASS" : "FAIL");
  return !ok;
}
