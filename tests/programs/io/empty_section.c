// A range with no element moves no byte.
#include <xmp.h>
#include <xmp_io.h>

#pragma xmp nodes p[*]
#pragma xmp template t[8]
#pragma xmp distribute t[block] onto p
double a[8][4];
#pragma xmp align a[i][*] with t[i]

int main(void) {
  xmp_range_t *range = xmp_allocate_range(2);
  xmp_set_range(range, 1, 0, 8, 1);
  xmp_set_range(range, 2, 0, 0, 1);
  xmp_file_t *file = xmp_fopen_all("empty", "w");
  const int wrong = xmp_fwrite_darray_all(file, xmp_desc_of(a), range) != 0 || xmp_fclose_all(file);
  xmp_free_range(range);
#pragma xmp task on p[0]
  puts(wrong ? "FAIL" : "PASS");
  return wrong;
}
