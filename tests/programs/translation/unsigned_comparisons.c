// A negative start is huge in an unsigned comparison, so the divided loop must not run either.
// ranks: 1 2
#include <stddef.h>
#include <stdio.h>

#pragma xmp nodes p[*]
#pragma xmp template t[-2 : 12]
#pragma xmp distribute t[block] onto p

#define DIFFERS(header)                                                                            \
  {                                                                                                \
    int i, serial = 0, divided = 0;                                                                \
    for header                                                                                     \
      serial++;                                                                                    \
    const int last = i;                                                                            \
    _Pragma("xmp loop on t[i] reduction(+:divided)") for header divided++;                         \
    wrong += divided != serial || i != last;                                                       \
  }

int main(void) {
  const size_t n = 8;
  int wrong = 0;
  DIFFERS((i = -1; i < n; i++))
  for (int first = -2; first < 2; first++) {
    DIFFERS((i = first; i < n; i++))
    DIFFERS((i = first; 8U >= i; i += 2))
    DIFFERS((i = first; i + 1 < n; i++))
    DIFFERS((i = first; i - 1 < n; i++))
    DIFFERS((i = first; i < (int)n; i++))
  }
#pragma xmp reduction(+ : wrong)
#pragma xmp task on p[0]
  puts(wrong ? "FAIL" : "PASS");
  return wrong;
}
