// A chain names its ranges above its nests. It must not follow a pointer, or divide, where the
// program would not have.
// ranks: 2
// flags: -fxmp-optimize -Wall -Wextra -Werror
// env: XMP_TILE=2
#include <stdio.h>

enum { N = 8 };

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p

static int a[N][N][N];
#pragma xmp align a[k][*][*] with t[k]

struct window {
  int width, shift;
};

int main(int argc, char **argv) {
  const struct window *window = argc > 1 ? (const struct window *)(void *)argv : 0;
  const int planes = argc - 1;
  int wrong = 0;
  for (int time = 0; time < 4; time++) {
#pragma xmp loop on t[k]
    for (int k = 0; k < N; k++)
      a[k][0][0]++;
#pragma xmp loop on t[k]
    for (int k = 0; k < planes; k++)
      for (int j = 0; j < window->width / planes; j++)
        for (int i = 0; i < N; i++)
          a[k][j][i] = a[k][j + window->shift][i];
  }
#pragma xmp loop on t[k] reduction(+:wrong)
  for (int k = 0; k < N; k++)
    wrong += a[k][0][0] != 4;
  puts(wrong == 0 ? "PASS" : "FAIL");
  return wrong != 0;
}
