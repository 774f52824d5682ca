// A maximum or minimum keeps a NaN exactly if the serial loop does.
// ranks: 1 3
#include <math.h>
#include <stdio.h>

#define N 12
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p

static double value(int i) { return i == 5 ? NAN : i; }

int main(void) {
  double kept = 0, compared = 0, skipped = NAN, located = 0;
  float least[2] = {N, N};
  int at = -1;
#pragma xmp loop on t[i] reduction(max : kept, compared, skipped)                                  \
    reduction(firstmax : located / at /)
  for (int i = 0; i < N; i++) {
    const double x = value(i);
    if (isnan(x) || x > kept)
      kept = x;
    if (x > compared)
      compared = x;
    if (i < 3)
      skipped = fmax(skipped, x);
    if (isnan(x) || x > located) {
      located = x;
      at = i;
    }
  }
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    if (isnan(value(i)) || value(i) < least[i % 2])
      least[i % 2] = value(i);
#pragma xmp reduction(min : least)

  int wrong = !isnan(kept) + (compared != N - 1) + (skipped != 2) + !isnan(located) + (at != 5) +
              (least[0] != 0) + !isnan(least[1]);
#pragma xmp reduction(+ : wrong)
#pragma xmp task on p[0]
  puts(wrong ? "FAIL" : "PASS");
  return wrong;
}
