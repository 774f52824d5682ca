// System macros around and inside global accesses keep the back end's own definitions.
// ranks: 2
#define _GNU_SOURCE
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/param.h>
#include <tgmath.h>

#define N 8
#pragma xmp nodes p[*]
#pragma xmp template t[MIN(N, INT_MAX)]
#pragma xmp distribute t[block] onto p
double complex z[N];
float x[N];
char text[N];
#pragma xmp align [i] with t[i] :: z, x, text

static int depth = 3;
#define depth (depth + 1)
#define X(i) x[i]
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define JOIN(a, b) a##b
#define NAMED(n) JOIN(unique, n)
#define COUNTED(i) int NAMED(__COUNTER__) __attribute__((unused)) = x[i];
#define CHECK(condition) (wrong += (condition) ? 0 : fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition))
#define ROOT sqrt

static double sum_of(int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  double sum = 0;
#pragma xmp loop on t[i] reduction(+ : sum)
  for (int i = 0; i < N; i++)
    sum += x[i];
  sum *= va_arg(arguments, double);
  va_end(arguments);
  return sum;
}

static int with_nested_function(void) {
#ifdef __clang__
  return 5;
#else
  int five(void) { return 5; }
  return five();
#endif
}

int main(void) {
  int wrong = 0;
#pragma xmp loop on t[i]
  for (int i = 0; i < MAX(N, INT8_MIN); i++) {
    X(i) = 4;
    text[i] = 'a';
    z[i] = sqrt(X(i) * I * I) + CMPLX(x[i], 1);
    CHECK(fabs(z[i] - (4 + 3 * I)) < 1e-6 || fabs(z[i] - (4 - I)) < 1e-6);
    CHECK(LARGER(sqrt(X(i)), pow(ROOT(x[i]), fabs(-X(i)))) == 16);
    CHECK(sizeof(sqrt(x[i])) == sizeof(float) && isfinite(x[i]) && !isnan(X(i) + HUGE_VALF));
    CHECK(isalpha(text[i]) && toupper(text[i]) == 'A');
    CHECK(MAX(x[i], MIN(X(i), INT64_C(2))) - -X(i) + depth == 12);
    CHECK((errno = x[i]) == 4 && offsetof(struct { char c; __typeof__(x[i]) f; }, f) == 4);
    assert(x[i] > 0 &&
           z[i] != 0);
    COUNTED(i) COUNTED(i)
    int NAMED(__COUNTER__) __attribute__((unused)) = 0;
    CHECK(__LINE__ == 72);
  }
  CHECK(sum_of(1, 0.5) == 2 * N && with_nested_function() == 5);
#pragma xmp reduction(+ : wrong)
#pragma xmp task on p[0]
  puts(wrong ? "FAIL" : "PASS");
  return wrong != 0;
}
