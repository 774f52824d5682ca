// reduce_shadow collects each sum once: after a step with none, after an exchange has filled the
// shadow, one side at a time, and from a task.
// ranks: 1 3
// flags: -fxmp-auto-reflect -Wall -Wextra -Werror
#include <stdio.h>

enum { N = 9 };

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p

static int mass[N], seen[N];
#pragma xmp align [i] with t[i] :: mass, seen

int main(void) {
  int expected[N] = {0}, wrong = 0;
  for (int time = 0; time < 6; time++) {
    if (time % 3 != 1) {
#pragma xmp loop on t[i]
      for (int i = 1; i < N - 1; i++)
        mass[i - 1] += 1, mass[i + 1] += 10;
      for (int i = 1; i < N - 1; i++)
        expected[i - 1] += 1, expected[i + 1] += 10;
    }
#pragma xmp reduce_shadow (mass) width(1:0)
    if (time >= 2) {
#pragma xmp task on t[time]
      mass[time + 1] += 100;
      expected[time + 1] += 100;
    }
#pragma xmp reduce_shadow (mass)
#pragma xmp loop on t[i] reduction(+:wrong)
    for (int i = 1; i < N - 1; i++) {
      seen[i] = mass[i - 1] + mass[i + 1];
      wrong += seen[i] != expected[i - 1] + expected[i + 1];
    }
  }
  puts(wrong == 0 ? "PASS" : "FAIL");
  return wrong != 0;
}
