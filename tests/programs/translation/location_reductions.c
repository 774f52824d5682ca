// firstmax and its relatives break ties by serial order, whatever the distribution and loop order.
// ranks: 1 2 6
#include <stdio.h>

#define NY 7
#define NX 9
#pragma xmp nodes p[*][*]
#pragma xmp template t[NY][NX]
#pragma xmp distribute t[cyclic][cyclic(2)] onto p
int a[NY][NX];
#pragma xmp align a[j][i] with t[j][i]

static int value(int j, int i) { return (j * j + 3 * i + 1) % 4; }

#define SEARCH(A)                                                                                  \
  for (int i = NX - 1; i >= 0; i--)                                                                \
    for (int j = 0; j < NY; j++) {                                                                 \
      if (A > top)                                                                                 \
        top = A, top_j = j, top_i = i;                                                             \
      if (A <= low) {                                                                              \
        low = A;                                                                                   \
        low_j = j;                                                                                 \
      }                                                                                            \
      last_at = A >= last ? 100 * j + i : last_at;                                                 \
      last = A >= last ? A : last;                                                                 \
      if (A < never)                                                                               \
        never = A, never_at = i;                                                                   \
    }
#define START int top = -1, top_j = -1, top_i = -1, low = 9, low_j = -1, last = 0, last_at = -1, never = 0, never_at = 77
#define DIGEST ((((top * 10 + top_j) * 10 + top_i) * 10L + low) * 10 + low_j) * 10000000 + last * 1000000 + last_at * 1000 + never_at

static long serial(void) {
  START;
  SEARCH(value(j, i))
  return DIGEST;
}

int main(void) {
#pragma xmp loop on t[j][i]
  for (int j = 0; j < NY; j++)
    for (int i = 0; i < NX; i++)
      a[j][i] = value(j, i);
  START;
#pragma xmp loop on t[j][i] reduction(firstmax : top / top_j, top_i /) reduction(lastmin : low / low_j /) \
    reduction(lastmax : last / last_at /) reduction(firstmin : never / never_at /)
  SEARCH(a[j][i])
  int wrong = DIGEST != serial();
#pragma xmp reduction(+ : wrong)
#pragma xmp task on p[0][0]
  puts(wrong ? "FAIL" : "PASS");
  return wrong != 0;
}
