// The source of a converting move leaves its scope, and its storage is used again, before the wait.
// ranks: 1 2
#include <stdio.h>

#define N 64
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
double u[N];
#pragma xmp align u[i] with t[i]

static void fill_temporary(float value, int moves) {
  float temporary[N];
#pragma xmp align temporary[i] with t[i]
#pragma xmp array on t[:]
  temporary[:] = value;
  if (moves) {
#pragma xmp gmove async(1)
    u[:] = temporary[:];
  }
}

int main(void) {
  fill_temporary(3, 1);
  fill_temporary(4, 0);
#pragma xmp wait_async(1)
  int wrong = 0;
#pragma xmp loop on t[i] reduction(+ : wrong)
  for (int i = 0; i < N; i++)
    wrong += u[i] != 3;
#pragma xmp task on p[0]
  puts(wrong ? "FAIL" : "PASS");
  return wrong != 0;
}
