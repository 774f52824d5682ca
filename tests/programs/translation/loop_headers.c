// Each spelling of a counted loop runs the serial iterations, and leaves the serial value behind.
// ranks: 1 3
// flags: -O2 -Wall -Wextra -Wconversion -Wshadow -Werror
#include <stdio.h>
#include <string.h>

#define N 17
#pragma xmp nodes p[*]
#pragma xmp template blocks[N], cycles[N], pairs[N]
#pragma xmp distribute blocks[block] onto p
#pragma xmp distribute cycles[cyclic] onto p
#pragma xmp distribute pairs[cyclic(2)] onto p

static int wrong, serial[N], divided[N];

static void compare(int line, int ends_alike) {
#pragma xmp reduction(+ : divided)
  if (!ends_alike || memcmp(serial, divided, sizeof serial) != 0)
    wrong = printf("the loop on line %d differs\n", line);
  memset(serial, 0, sizeof serial);
  memset(divided, 0, sizeof divided);
}

#define PRAGMA(text) _Pragma(#text)
#define TRY_ON(t, type, ...)                                                                       \
  {                                                                                                \
    type i;                                                                                        \
    for (__VA_ARGS__)                                                                              \
      serial[i]++;                                                                                 \
    const type after = i;                                                                          \
    i = 5;                                                                                         \
    PRAGMA(xmp loop on t[i])                                                                       \
    for (__VA_ARGS__)                                                                              \
      divided[i]++;                                                                                \
    compare(__LINE__, i == after);                                                                 \
  }
#define TRY(...) TRY_ON(blocks, __VA_ARGS__) TRY_ON(cycles, __VA_ARGS__) TRY_ON(pairs, __VA_ARGS__)

static void try_all(int n, int k) {
  const size_t size = (size_t)n;
  const unsigned count = (unsigned)n;
  int end;
  TRY(int, i = 0; i != n; ++i)
  TRY(int, i = n - 1; - 1 != i; i--)
  TRY(int, i = 0; i != n / 3 * 3; i += 3)
  TRY(size_t, i = size - 1; i != (size_t)-1; --i)
  TRY(unsigned, i = count - 1; i != ~0U; --i)
  TRY(size_t, i = 0; i + 1 < size; i++)
  TRY(int, i = 0; k + i + 1 <= n; i += 2)
  TRY(int, i = n - 1; i - k >= 0; i--)
  TRY(int, i = 0; n - i > k; i++)
  TRY(size_t, i = size - 1; i + 1 > 0; i--)
  TRY(size_t, i = size; i-- > 0;)
  TRY(unsigned, i = count; i--;)
  TRY(unsigned char, i = (unsigned char)n; i-- != 0;)
  TRY(int, i = n; --i >= 0;)
  TRY(int, i = n; i-- >= k;)
  TRY(int, i = -1; ++i < n;)
  TRY(int, i = 0; i++ < n - 1;)
  TRY(int, i = n / 2; i; i--)
  TRY(size_t, i = size - 1; i < size; i--)
  TRY(unsigned, i = count - 1; i < count; i--)
  TRY(size_t, i = size - 1; (int)i >= 0; i--)
  TRY(int, i = 0; (size_t)i < size; i++)
  TRY(int, i = 0, end = n; i < end; i++)
  TRY(int, end = n, i = end - 1; i >= 0; i--)
}

int u[N], v[N];
#pragma xmp align[i] with blocks[i] ::u, v
#pragma xmp shadow u[0 : 1]

int main(void) {
  try_all(N, 3);
  try_all(1, 1);
  try_all(0, 2);

#pragma xmp loop on blocks[i]
  for (int n = N, i = 0; i < n; i++)
    u[i] = i * i;
#pragma xmp reflect(u)
#pragma xmp loop on blocks[i]
  for (size_t i = 0; i + 1 < N; i++)
    v[i] = u[i + 1] - u[i];
#pragma xmp loop on blocks[i] reduction(+ : wrong)
  for (size_t i = N - 1; i-- > 0;)
    wrong += v[i] != 2 * (int)i + 1;
  puts(wrong ? "FAIL" : "PASS");
  return wrong != 0;
}
