// Jumps out of a divided loop that leave the serial result.
// ranks: 1 3
// flags: -Wall -Wextra -Werror
#include <stdio.h>

#define N 12
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
int a[N];
#pragma xmp align a[i] with t[i]

static int sum_below(int limit) {
  int sum = 0;
#pragma xmp loop on t[i] reduction(+ : sum)
  for (int i = 0; i < N; i++) {
    if (a[i] >= limit)
      break;
    sum += a[i];
  }
  return sum;
}

static int sum_unless(int refuses) {
  int sum = 0;
#pragma xmp loop on t[i] reduction(+ : sum)
  for (int i = N - 1; i >= 0; i--) {
    if (refuses)
      return -1;
    sum += a[i];
  }
  return sum;
}

int main(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    a[i] = i;
  int wrong = (sum_below(5) != 10) + (sum_below(N) != 66);
  wrong += (sum_unless(1) != -1) + (sum_unless(0) != 66);

  int failed = 0;
#pragma xmp loop on t[i] reduction(|| : failed)
  for (int i = 0; i < N; i++) {
    if (a[i] == 2) {
      failed = 1;
      break;
    }
    a[i]++;
  }
  wrong += !failed;
#pragma xmp reduction(+ : wrong)
#pragma xmp task on p[0]
  puts(wrong ? "FAIL" : "PASS");
  return wrong;
}
