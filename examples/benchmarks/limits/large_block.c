/* On two nodes, each holds more than 2^31 elements. */
#include "verdict.h"

#define N 4400000000L
#pragma xmp nodes p[2]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
unsigned char a[N];
#pragma xmp align a[i] with t[i]
#pragma xmp shadow a[1]

int main(void) {
  long wrong = 0;
#pragma xmp loop on t[i]
  for (long i = 0; i < N; i++)
    a[i] = i + (i >> 31);
#pragma xmp reflect(a) width(/periodic/ 1)
#pragma xmp loop on t[i]
  for (long i = 0; i < N - 1; i += N / 2 - 1)
    wrong += a[i + 1] != (unsigned char)(i + 1 + ((i + 1) >> 31));
#pragma xmp loop on t[i]
  for (long i = 0; i < N; i += 4093)
    wrong += a[i] != (unsigned char)(i + (i >> 31));
#pragma xmp task on t[0]
  wrong += a[-1] != (unsigned char)(N - 1 + ((N - 1) >> 31));
  return verdict(wrong);
}
