// The arrays are shorter than their template, and only the subscripts say where they wrap.
// ranks: 1 3
// flags: -fxmp-auto-reflect -Wall -Wextra -Werror
#include <stdio.h>
#include <stdlib.h>
#include <xmp.h>

enum { N = 42 };

#pragma xmp nodes p[*]
#pragma xmp template t[N + 1], deferred[:], ring[7]
#pragma xmp distribute ring[block] onto p
#pragma xmp distribute t[block] onto p
#pragma xmp distribute deferred[block] onto p

static int *a, *b, *few;
#pragma xmp align few[i] with ring[i]
#pragma xmp align a[i] with t[i + 1]
#pragma xmp align b[i] with deferred[i]

int main(int argc, char **argv) {
  (void)argv;
  const int size = N + argc;
  int wrong = 0;
#pragma xmp template_fix deferred[size]
  a = xmp_malloc(xmp_desc_of(a), N);
  b = xmp_malloc(xmp_desc_of(b), size - 1);
#pragma xmp loop on t[i + 1]
  for (int i = 0; i < N; i++)
    a[i] = i;
#pragma xmp loop on deferred[i]
  for (int i = 0; i < size - 1; i++)
    b[i] = i;

#pragma xmp loop on t[i + 1] reduction(+:wrong)
  for (int i = 0; i < N; i++) {
    int next = i + 1;
    if (next >= N)
      next -= N;
    wrong += a[next] != (i + 1) % N || a[i == 0 ? N - 1 : i - 1] != (i + N - 1) % N;
  }
#pragma xmp loop on deferred[i] reduction(+:wrong)
  for (int i = 0; i < size - 1; i++)
    wrong += b[i + 1 < size - 1 ? i + 1 : 0] != (i + 1) % N;
#pragma xmp loop on deferred[i] reduction(+:wrong)
  for (int i = 0; i < N; i++)
    wrong += b[i >= 2 ? i - 2 : i - 2 + N] != (i + N - 2) % N;

  few = xmp_malloc(xmp_desc_of(few), 5);
#pragma xmp loop on ring[i]
  for (int i = 0; i < 5; i++)
    few[i] = i;
#pragma xmp loop on ring[i] reduction(+:wrong)
  for (int i = 0; i < 5; i++)
    wrong += few[i == 4 ? 0 : i + 1] != (i + 1) % 5;
  free(few);
  free(a);
  free(b);
  puts(wrong == 0 ? "PASS" : "FAIL");
  return wrong != 0;
}
