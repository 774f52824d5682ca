// Each of these looks like a sum into one element.
// ranks: 1 3
// flags: -O2 -fxmp-parallelize
// expect: serial
#include <stdio.h>

enum { N = 4000 };
static int group[N], bin[1];
static long a[N], b[N], total[8];
static double last[4];

static void show(void) {
  for (int k = 0; k < 8; k++)
    printf("%ld ", total[k]);
  puts("");
}

int main(void) {
  for (int i = 0; i < N; i++) {
    group[i] = 1 + i % 7;
    a[i] = 1;
  }
  const int member = N - 1;
  for (int i = 0; i < N; i++)
    total[group[member]] += a[i];
  show();
  for (int i = 0; i < N; i++) {
    b[i] = a[i];
    bin[0] = i % 8;
    total[bin[0]] += a[i];
  }
  show();
  int k = 0;
  for (int i = 0; i < N; i++) {
    total[k] += a[i];
#pragma GCC diagnostic ignored "-Wshadow"
    for (int k = 1; k < 4; k++)
      total[k] += k * a[i];
  }
  show();
  // From the middle on, the inner loop has no turn.
  for (int i = 0; i < N; i++) {
    for (size_t j = (size_t)(i >= N / 2 ? -1 : 0); j < 2; j++)
      last[j + 1] = i;
    b[i] = (long)last[1];
  }
  printf("%ld\n", b[N - 1]);
  return 0;
}
