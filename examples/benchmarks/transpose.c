// The all-to-all step of a distributed FFT or ADI solver, by `gmove` and by `xmp_transpose`.
#include "alltoall.h"
#include "race.h"

#include <string.h>
#include <xmp.h>

#define N 4096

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

// The first contender is Penumbra, which leaves its answer at `ours`.
static void check_and_race(const char *name, int count, const struct contender contenders[],
                           const void *ours, const struct slabs *theirs) {
  const size_t bytes = sizeof(double) * N * (size_t)theirs->share;
  contenders[0].run(NULL, 1);
  for (int at = 1; at < count; at++) {
    memset(theirs->target, 0, bytes);
    contenders[at].run(contenders[at].context, 1);
    require(memcmp(ours, theirs->target, bytes) == 0, name, contenders[at].name);
  }
  race(name, count, contenders);
}

int main(void) {
  struct slabs slabs = make_slabs(N);
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      rows[i][j] = (double)i * N + j;
  memcpy(slabs.source, rows, sizeof(double) * N * (size_t)slabs.share);

  const struct contender moves[] = {{"xmp", run_gmove, NULL}, {"mpi", move_to_columns, &slabs}};
  check_and_race("gmove, rows to columns", 2, moves, columns, &slabs);

  const struct contender transposes[] = {{"xmp", run_transpose, NULL},
                                         {"mpi:before", transpose_then_exchange, &slabs},
                                         {"mpi:after", exchange_then_transpose, &slabs}};
  check_and_race("xmp_transpose", 3, transposes, transposed, &slabs);
  return 0;
}
