// A program without OpenMP loads no OpenMP library, which under OMP_PROC_BIND would bind it.
// never-with: -fopenmp
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#pragma xmp nodes p[*]

int main(void) {
  const int wrong = dlsym(RTLD_DEFAULT, "omp_get_proc_bind") != NULL;
#pragma xmp task on p[0]
  puts(wrong ? "FAIL" : "PASS");
  return wrong;
}
