// The all-to-all step of a distributed FFT or ADI solver, by `gmove` and by `xmp_transpose`.
#include "alltoall.h"

#include <string.h>
#include <xmp.h>

#define N 2048

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p

static double rows[N][N], columns[N][N], transposed[N][N];
#pragma xmp align [i][*] with t[i] :: rows, transposed
#pragma xmp align columns[*][j] with t[j]

static void run_gmove(void *context, long repetitions) {
  (void)context;
  for (long repetition = 0; repetition < repetitions; repetition++) {
#pragma xmp gmove
    columns[:][:] = rows[:][:];
  }
}

static void run_transpose(void *context, long repetitions) {
  (void)context;
  for (long repetition = 0; repetition < repetitions; repetition++)
    xmp_transpose(xmp_desc_of(transposed), xmp_desc_of(rows), 0);
}

static double value_at(long i, long j) { return (double)(i * N + j); }

static void check(const char *name, const struct contender *contender, double *target,
                  const struct slabs *slabs, bool transposes) {
  const long first = (long)slabs->rank * slabs->share, share = slabs->share;
  memset(target, 0, sizeof(double) * N * (size_t)share);
  contender->run(contender->context, 1);
  bool correct = true;
  for (long at = 0; at < N * share; at++)
    correct &= target[at] == (transposes ? value_at(at % N, first + at / N)
                                         : value_at(at / share, first + at % share));
  require(correct, name, contender->name);
}

// Answers are checked after the race, when the runtime has settled on its method.
static void race_and_check(const char *name, void (*ours)(void *context, long repetitions),
                           double *our_target, const struct slabs *slabs, bool transposes) {
  if (!case_is_wanted(name))
    return;
  struct contender contenders[1 + MOST_SLAB_CONTENDERS] = {{"xmp", ours, NULL}};
  const int count = (int)(add_slab_contenders(slabs, transposes, contenders + 1) - contenders);
  race(name, count, contenders);
  for (int at = 0; at < count; at++)
    check(name, &contenders[at], at == 0 ? our_target : slabs->target, slabs, transposes);
}

int main(void) {
  const struct slabs slabs = make_slabs(N);
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      rows[i][j] = value_at(i, j);
  memcpy(slabs.source, rows, sizeof(double) * N * (size_t)slabs.share);

  race_and_check("gmove, rows to columns", run_gmove, (double *)columns, &slabs, false);
  race_and_check("xmp_transpose", run_transpose, (double *)transposed, &slabs, true);
  return 0;
}
