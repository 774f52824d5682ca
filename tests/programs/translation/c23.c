// As much of C23 as gcc 12 has.
// flags: -std=c2x -Wall -Wextra -Werror
#include <stdbool.h>
#include <stdio.h>
#include <xmp.h>

#ifdef SMALL
#define N 4
#elifndef SMALL
#define N 1'000
#endif

#pragma xmp nodes p[*]
#pragma xmp template t[1'000]
#pragma xmp distribute t[block] onto p
[[maybe_unused]] static int u[N] = {}, copy[0b11];
#pragma xmp align u[i] with t[i]
int mine : [*];
_Static_assert(N == 1000);

[[nodiscard]] static bool is_odd(int value, int) { return value % 2; }

int main() {
  int odd = 0;
#pragma xmp loop on t[i] reduction(+ : odd)
  for ([[maybe_unused]] int i = 0; i < N; i++) {
    u[i] += i;
    if (!is_odd(u[i], u8'a'))
      goto next;
    odd++;
  next:
  }
#pragma xmp barrier
  copy[:] = odd;
  mine : [xmpc_this_image()] = copy[2];
  xmp_sync_all(NULL);
  const bool is_right = mine == N / 2 && xmp_desc_of(t) != xmp_desc_of(u);
  puts(is_right ? "PASS" : "FAIL");
  return !is_right;
}
