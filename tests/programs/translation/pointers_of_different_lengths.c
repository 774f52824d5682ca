// Pointers leave the first extent open, so they share strides and an origin whatever they hold. The
// short array gives the last nodes no rows.
// ranks: 1 3 4
#include <stdio.h>
#include <xmp.h>

enum { LONG = 12, SHORT = 5 };
#pragma xmp nodes p[*]
#pragma xmp template t[LONG]
#pragma xmp distribute t[block] onto p

static void add(int rows, int n, double (*to)[n], double from[][n]) {
#pragma xmp align [i][*] with t[i], shadow [1][0] :: to, from
#pragma xmp reflect (to)
#pragma xmp loop on t[i]
  for (int i = 0; i < rows; i++)
    for (int k = 0; k < n; k++)
      to[i][k] += from[i][k];
}

int main(int argc, char **argv) {
  (void)argv;
  const int n = argc + 2;
  double (*few)[n], (*many)[n];
#pragma xmp align [i][*] with t[i], shadow [1][0] :: few, many
  few = xmp_malloc(xmp_desc_of(few), SHORT, n);
  many = xmp_malloc(xmp_desc_of(many), LONG, n);
#pragma xmp loop on t[i]
  for (int i = 0; i < LONG; i++)
    for (int k = 0; k < n; k++) {
      if (i < SHORT)
        few[i][k] = 1;
      many[i][k] = i * n + k;
    }
  add(SHORT, n, few, many);
  add(SHORT, n, many, few);

  int wrong = 0;
#pragma xmp loop on t[i] reduction(+:wrong)
  for (int i = 0; i < LONG; i++)
    for (int k = 0; k < n; k++)
      wrong += i < SHORT ? few[i][k] + many[i][k] != 3 * (i * n + k) + 2 : many[i][k] != i * n + k;
  if (wrong == 0)
    puts("PASS");
  return wrong != 0;
}
