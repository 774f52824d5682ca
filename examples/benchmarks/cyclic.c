// One loop under cyclic distributions and under `block`. Its arrays stay in cache and its body is
// small, so that any cost of turning global subscripts into local ones shows.
#include "race.h"

#define N 16384

#pragma xmp nodes p[*]

#define PRAGMA(...) _Pragma(#__VA_ARGS__)

// Each sweep adds i to y[i], which is exact in a double.
#define DEFINE_LOOP(name, format)                                                                  \
  PRAGMA(xmp template name##_t[N])                                                                 \
  PRAGMA(xmp distribute name##_t[format] onto p)                                                   \
  static double name##_x[N], name##_y[N];                                                          \
  PRAGMA(xmp align [i] with name##_t[i] :: name##_x, name##_y)                                     \
                                                                                                   \
  static void name##_sweep(void) {                                                                 \
    PRAGMA(xmp loop on name##_t[i])                                                                \
    for (int i = 0; i < N; i++)                                                                    \
      name##_y[i] += name##_x[i];                                                                  \
  }                                                                                                \
                                                                                                   \
  static void name##_reset(void) {                                                                 \
    PRAGMA(xmp loop on name##_t[i])                                                                \
    for (int i = 0; i < N; i++)                                                                    \
      name##_x[i] = i, name##_y[i] = 0;                                                            \
  }                                                                                                \
                                                                                                   \
  static double name##_total(void) {                                                               \
    double total = 0;                                                                              \
    PRAGMA(xmp loop on name##_t[i] reduction(+ : total))                                           \
    for (int i = 0; i < N; i++)                                                                    \
      total += name##_y[i];                                                                        \
    return total;                                                                                  \
  }                                                                                                \
                                                                                                   \
  static struct loop name = {#format, name##_sweep, name##_reset, name##_total, 0}

struct loop {
  const char *format;
  void (*sweep)(void);
  void (*reset)(void);
  double (*total)(void);
  long sweeps;
};

DEFINE_LOOP(blocks, block);
DEFINE_LOOP(ones, cyclic);
DEFINE_LOOP(threes, cyclic(3));
DEFINE_LOOP(eights, cyclic(8));
DEFINE_LOOP(hundreds, cyclic(100));

static void run(void *context, long repetitions) {
  struct loop *loop = context;
  for (long repetition = 0; repetition < repetitions; repetition++)
    loop->sweep();
  loop->sweeps += repetitions;
}

static void check(const struct loop *loop) {
  require(loop->total() == (double)loop->sweeps * N * (N - 1) / 2, loop->format, "the loop");
}

int main(void) {
  struct loop *const loops[] = {&ones, &threes, &eights, &hundreds};
  blocks.reset();
  for (int at = 0; at < 4; at++) {
    loops[at]->reset();
    const struct contender contenders[] = {{"xmp", run, loops[at]}, {"block", run, &blocks}};
    race(loops[at]->format, 2, contenders);
    check(loops[at]);
  }
  check(&blocks);
  return 0;
}
