// C that gcc takes and Clang does not, beside directives.
// ranks: 1 3
// flags: --cc=gcc -O2 -Wall -Wextra -Werror
#define _GNU_SOURCE
#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define N 12
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p

typedef float lanes __attribute__((vector_size(16)));
typedef int mask __attribute__((vector_size(16)));

static const double pi = 4 * atan(1.0);
static const double complex unit = CMPLX(0, 1);
void *take(size_t bytes) __attribute__((malloc, malloc(free, 1)));
struct ledger {
  _Decimal64 balance;
};

_Float64 u[N];
lanes rows[N];
_Complex _Float64 z[N];
#pragma xmp align[i] with t[i] ::u, rows, z

static _Float64 first_of(const _Float64 *values) { return *values; }

int main(void) {
  static const double root = sqrt(2.0);
  int wrong = 0, calls = 0, limit = 0;
  double scaled(double x) {
    calls++;
    limit = N;
    return root * x;
  }
  scaled(0);

#pragma xmp loop on t[i] reduction(+ : calls)
  for (int i = 0; i < limit; i++) {
    u[i] = 0x1p1f32x * i + 0.5f32 + (int)M_PIf128 + scaled(0);
    rows[i] = (lanes){1, 2, 3, (float)i};
    rows[i] = __builtin_shuffle(rows[i], rows[i] + 1, (mask){3, 2, 1, 7});
    z[i] = CMPLX(pi, i) * unit;
  }
#pragma xmp loop on t[i] reduction(+ : wrong)
  for (int i = 0; i < N; i++) {
    switch (i) {
    case 0 ... N:
      wrong += (first_of(&u[i]) ?: 1) != 2 * i + 3.5;
    }
    wrong += rows[i][0] != i || __builtin_shuffle(rows[i], (mask){3})[0] != i + 1;
    wrong += __real__ z[i] != -i || __builtin_assoc_barrier(u[i]) > FLT_MAX;
  }
  wrong += calls != N + 1;
  puts(wrong ? "FAIL" : "PASS");
  return wrong != 0;
}
