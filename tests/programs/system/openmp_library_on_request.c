// -fopenmp gives the runtime's copies an OpenMP library, even if the program has no use for one.
// flags: -fopenmp
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#pragma xmp nodes p[*]

int main(void) {
  const int wrong = dlsym(RTLD_DEFAULT, "GOMP_parallel") == NULL;
#pragma xmp task on p[0]
  puts(wrong ? "FAIL" : "PASS");
  return wrong;
}
