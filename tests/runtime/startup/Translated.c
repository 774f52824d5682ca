/* Stands for a translated file with a file-scope array. */
#include "tests/runtime/startup/Translated.h"

#include <stddef.h>
#include <xmprt.h>

static xmprt_site site = {"translated.c", 1, NULL};
static xmprt_template *t;
static xmprt_array *descriptor;
static int *array;

static void declare(void) {
  xmprt_nodes *p =
      xmprt_declare_nodes(&site, "p", 1, (xmprt_index[]){XMPRT_NONE}, XMPRT_FROM_ENTIRE, NULL);
  t = xmprt_declare_template(&site, "t", 1, &(xmprt_bounds){0, 12});
  xmprt_distribute(&site, t, &(xmprt_format){.kind = XMPRT_BLOCK, .width = XMPRT_NONE}, p);
  descriptor = xmprt_align(&site, "array", (xmprt_element){XMPRT_INT32, sizeof(int), _Alignof(int)},
                           1, &(xmprt_alignment){12, 0, 0}, t);
  xmprt_define(&site, &descriptor, XMPRT_STATIC, &array);
}

__attribute__((constructor)) static void enrol(void) {
  xmprt_register_v1(declare, XMPRT_NEEDS_HALOS);
}

int sum_of_array(void) {
  int sum = 0;
  for (xmprt_index i = t->axes[0].own_first; i < t->axes[0].own_end; ++i)
    sum += array[i - descriptor->origin] = (int)i;
  const xmprt_reduced item = {.kind = XMPRT_SUM,
                              .value = {"sum", NULL, &sum, XMPRT_INT32, sizeof sum, 0, NULL, NULL}};
  xmprt_reduction(&site, 1, &item, NULL, XMPRT_NONE);
  return sum;
}
