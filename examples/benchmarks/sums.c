// Sums over a large grid under -fxmp-sums=exact. That flag leaves the `reduction` directive alone,
// so a nest with the directive after it is the code of -fxmp-sums=fast.
#include "race.h"

#include <math.h>

#define N 4000

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
static double u[N][N], v[N][N];
static float single[N][N];
#pragma xmp align [j][*] with t[j] :: u, v, single

#define PRAGMA(...) _Pragma(#__VA_ARGS__)

#define DEFINE_SUM(name, type, term)                                                               \
  static void name##_exact(void *result, long repetitions) {                                       \
    for (long repetition = 0; repetition < repetitions; repetition++) {                            \
      type sum = 0;                                                                                \
      PRAGMA(xmp loop on t[j] reduction(+ : sum))                                                  \
      for (int j = 0; j < N; j++)                                                                  \
        for (int i = 0; i < N; i++)                                                                \
          sum += term;                                                                             \
      *(double *)result = sum;                                                                     \
    }                                                                                              \
  }                                                                                                \
                                                                                                   \
  static void name##_fast(void *result, long repetitions) {                                        \
    for (long repetition = 0; repetition < repetitions; repetition++) {                            \
      type sum = 0;                                                                                \
      PRAGMA(xmp loop on t[j])                                                                     \
      for (int j = 0; j < N; j++)                                                                  \
        for (int i = 0; i < N; i++)                                                                \
          sum += term;                                                                             \
      PRAGMA(xmp reduction(+ : sum))                                                               \
      *(double *)result = sum;                                                                     \
    }                                                                                              \
  }

DEFINE_SUM(doubles, double, u[j][i])
DEFINE_SUM(squares, double, (u[j][i] - v[j][i]) * (u[j][i] - v[j][i]))
DEFINE_SUM(floats, float, single[j][i])

typedef void sum_function(void *result, long repetitions);

static void compare(const char *name, sum_function *exact, sum_function *fast, double tolerance) {
  double results[2] = {0};
  const struct contender contenders[] = {{"xmp", exact, &results[0]}, {"fast", fast, &results[1]}};
  exact(&results[0], 1);
  fast(&results[1], 1);
  require(fabs(results[0] - results[1]) <= tolerance * fabs(results[0]), name, "the exact sum");
  race(name, 2, contenders);
}

int main(void) {
#pragma xmp loop on t[j]
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++) {
      u[j][i] = sin(0.001 * i * j);
      v[j][i] = 1.0 / (1 + i + j);
      single[j][i] = (float)u[j][i];
    }
  compare("sum of doubles", doubles_exact, doubles_fast, 1e-9);
  compare("squared differences", squares_exact, squares_fast, 1e-9);
  compare("sum of floats", floats_exact, floats_fast, 1e-2);
  return 0;
}
