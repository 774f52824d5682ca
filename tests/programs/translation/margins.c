// expand and margin against their definition, for widths of both signs, steps and both directions.
// ranks: 1 4 6
#include <stdio.h>

#define NY 13
#define NX 10
#define PAD 3
#pragma xmp nodes p[*][*]
#pragma xmp template t[NY][NX]
#pragma xmp distribute t[block][block] onto p

typedef int marks[NY + 2 * PAD][NX + 2 * PAD];
#define NEST(m)                                                                                    \
  for (int j = NY - 1; j >= 0; j--)                                                                \
    for (int i = 0; i < NX; i += step)                                                             \
      m[j + PAD][i + PAD] = ++order;

static int try(int below, int above, int sideways, int step) {
  marks plain = {0}, expanded = {0}, margin = {0};
  int order = 0, wrong = 0, j0 = NY, j1 = -1, i0 = NX, i1 = -1;
#pragma xmp loop on t[j][i]
  for (int j = 0; j < NY; j++)
    for (int i = 0; i < NX; i++) {
      j0 = j < j0 ? j : j0, j1 = j;
      i0 = i < i0 ? i : i0, i1 = i;
    }
#pragma xmp loop on t[j][i]
  NEST(plain)
#pragma xmp loop on t(i, j) expand(sideways, /unbound/ below : above)
  NEST(expanded)
  order = 0;
#pragma xmp loop on t[j][i] margin(/unbound/ below : above, sideways)
  NEST(margin)

  order = 0;
  for (int j = NY + PAD - 1; j >= -PAD; j--)
    for (int i = -PAD; i < NX + PAD; i++) {
      const int inside = j1 >= 0 && j >= j0 - below && j <= j1 + above && i >= i0 - sideways &&
                         i <= i1 + sideways && i >= 0 && i < NX && i % step == 0;
      wrong += inside != (expanded[j + PAD][i + PAD] != 0);
      wrong += margin[j + PAD][i + PAD] != (inside != (plain[j + PAD][i + PAD] != 0) ? ++order : 0);
    }
  return wrong;
}

int main(void) {
  int wrong = 0;
  for (int below = -PAD; below <= PAD; below++)
    for (int above = -PAD; above <= PAD; above++)
      for (int sideways = -PAD; sideways <= PAD; sideways++)
        wrong += try(below, above, sideways, 1) + try(below, above, sideways, 3);
#pragma xmp reduction(+ : wrong)
#pragma xmp task on p[0][0]
  puts(wrong ? "FAIL" : "PASS");
  return wrong != 0;
}
