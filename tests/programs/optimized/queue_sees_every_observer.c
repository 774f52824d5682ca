// Steps are queued across swaps and scalar updates. Whatever looks at an array, or changes what a
// kernel reads, still gets the serial program's value: plain arrays run the same steps beside it.
// ranks: 1 2 3
// flags: -O2 -ffp-contract=off -Wall -Wextra -Wshadow -Werror
// env: XMP_TILE=2x5 XMP_TILE_STEPS=4
#include <stdio.h>
#include <string.h>
#include <xmp.h>

enum { N = 24, STEPS = 23 };
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p

static double a[N][N], b[N][N], plain_a[N][N], plain_b[N][N];
#pragma xmp align [i][*] with t[i], shadow [1][0] :: a, b

static double elapsed, table[N];
struct settings {
  double weight;
  int columns;
};

static double forcing(int j) { return elapsed * table[j]; }

#define UPDATED(u, settings, ramp)                                                                 \
  ((settings)->weight * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]) + (ramp)[j % 3])

static void advance(const struct settings *settings, const double *ramp, double from[N][N], double to[N][N]) {
#pragma xmp align [i][*] with t[i], shadow [1][0] :: from, to
#pragma xmp reflect (from)
#pragma xmp loop on t[i]
  for (int i = 1; i < N - 1; i++)
    for (int j = 1; j < settings->columns - 1; j++)
      to[i][j] = UPDATED(from, settings, ramp) + forcing(j);
}

// Its table ends before the kernel would have run.
static void advance_with_own_ramp(const struct settings *settings, int step, void *from, void *to) {
  const double ramp[3] = {step, step / 2.0, 1};
  advance(settings, ramp, from, to);
}

static void change_inputs(struct settings *settings, int step) {
  if (step % 5 == 4)
    elapsed += 0.125;
  if (step % 7 == 6)
    table[step] = 3;
  settings->weight = 0.25 - step / 1024.0;
}

static void start(struct settings *settings) {
  *settings = (struct settings){0.25, N};
  elapsed = 0;
  for (int j = 0; j < N; j++)
    table[j] = j % 4;
}

int main(void) {
  static const double fixed_ramp[3] = {0, 1, 2};
  struct settings settings;
  double expected[STEPS], seen[STEPS];
  start(&settings);
  double (*from)[N] = plain_a, (*to)[N] = plain_b;
  for (int step = 0; step < STEPS; step++) {
    const double own[3] = {step, step / 2.0, 1}, *ramp = step % 6 == 5 ? own : fixed_ramp;
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++)
        to[i][j] = UPDATED(from, &settings, ramp) + forcing(j);
    to[N / 2][3] += step;
    expected[step] = step % 9 == 8 ? to[2][2] : 0;
    change_inputs(&settings, step);
    double (*spare)[N] = from;
    from = to;
    to = spare;
  }

  start(&settings);
  double (*u)[N], (*v)[N];
#pragma xmp align [i][*] with t[i], shadow [1][0] :: u, v
  u = a;
  v = b;
  const int is_first = xmpc_node_num() == 0;
  for (int step = 0; step < STEPS; step++) {
    if (step % 6 == 5)
      advance_with_own_ramp(&settings, step, u, v);
    else
      advance(&settings, fixed_ramp, u, v);
#pragma xmp task on t[N / 2]
    v[N / 2][3] += step;
    seen[step] = step % 9 == 8 && is_first ? v[2][2] : 0;
    change_inputs(&settings, step);
    void *spare = u;
    u = v;
    v = spare;
  }

  int wrong = is_first && memcmp(expected, seen, sizeof seen) != 0;
#pragma xmp loop on t[i] reduction(+:wrong)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      wrong += u[i][j] != from[i][j];
  if (is_first)
    puts(wrong ? "FAIL" : "PASS");
  return wrong != 0;
}
