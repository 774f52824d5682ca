// What looks like a fault and is none: red-black sweeps, shifts, members, sums, a pipeline of tasks.
// flags: -fxmp-check -Wall -Wextra -Werror
// ranks: 1 3
#include <stdio.h>
#include <xmp.h>
#define N 12
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
struct cell {
  int fixed, changing;
} c[N];
int u[N], sums[N];
#pragma xmp align [i] with t[i], shadow [1] :: c, u, sums

int main(void) {
  int wrong = 0, total = 0;
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    u[i] = c[i].fixed = i;
#pragma xmp task on t[0]
  u[-1] = -1;
  for (int colour = 0; colour < 2; colour++) {
#pragma xmp reflect(u)
#pragma xmp loop on t[i]
    for (int i = colour; i < N - 1; i += 2)
      u[i] = (u[i - 1] + u[i + 1]) / 2;
  }
#pragma xmp reflect(u, c)
#pragma xmp loop on t[i]
  for (int i = 0; i < N - 1; i++) {
    u[i] = u[i + 1];
    c[i].changing++;
  }
#pragma xmp loop on t[i] reduction(+ : wrong)
  for (int i = 0; i < N - 1; i++) {
    wrong += c[i + 1].fixed != u[i];
    sums[i + 1] = sums[i + 1] + 1;
  }
#pragma xmp loop on t[i] reduction(+ : wrong)
  for (unsigned i = 1; i < N; i++)
    wrong += c[-2 + i + 1].fixed != (int)i - 1;
#pragma xmp reduce_shadow(sums)

#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    total += sums[i];
#pragma xmp reduction(+ : total) async(1)
#pragma xmp wait_async(1)
  wrong += total != N - 1;
#pragma xmp task on p[0]
  puts(wrong ? "FAIL" : "PASS");
  return wrong != 0;
}
