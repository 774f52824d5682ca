// Choices and clamps of a neighbour, on arrays whose extent is unknown, are not taken for wraps;
// and a wrap is known to stay near the array under a loop bound that is itself a choice.
// ranks: 1 3
// flags: -fxmp-auto-reflect -Wall -Wextra -Werror
#include <stdio.h>
#include <stdlib.h>
#include <xmp.h>

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
enum { N = 10 };

#pragma xmp nodes p[*]
#pragma xmp template t[N + 2]
#pragma xmp distribute t[block] onto p

static int *a, b[N];
#pragma xmp align [i] with t[i] :: a, b

int main(int argc, char **argv) {
  (void)argv;
  int wrong = 0;
  a = xmp_malloc(xmp_desc_of(a), N);
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    a[i] = b[i] = i;

  for (int time = 0; time < 2; time++) {
#pragma xmp loop on t[i] reduction(+:wrong)
    for (int i = 3; i < 8; i++)
      wrong += a[i + (b[i] > 5 ? 2 : -3)] != (i > 5 ? i + 2 : i - 3);
#pragma xmp loop on t[i] reduction(+:wrong)
    for (int i = 0; i < N; i++) {
      const int x = i + (time % 2 == 0 ? 3 : -2);
      wrong += a[LESSER(GREATER(x, 0), N - 1)] != LESSER(GREATER(x, 0), N - 1);
    }
#pragma xmp loop on t[i] reduction(+:wrong)
    for (int i = 0; i < LESSER(N, 9 * (time + argc)); i++)
      wrong += b[(i + 2) % N] != (i + 2) % N;
  }
#pragma xmp loop on t[i] reduction(+:wrong)
  for (int i = 0; i < N - 1 + argc; i++)
    wrong += a[i == 0 ? 2 : i - 1] != (i == 0 ? 2 : i - 1) ||
             a[i >= 2 ? i - 2 : i + 3] != (i >= 2 ? i - 2 : i + 3);
  free(a);
  puts(wrong == 0 ? "PASS" : "FAIL");
  return wrong != 0;
}
