// Counts, through MPI's profiling interface, the messages of reductions that stand side by side.
// Between two nodes, one reduction is one message each way.
// ranks: 2
// flags: -O2 -Wall -Wextra -Wshadow -Werror
// env: XMP_COLLECTIVES=mpi
// never-with: -fxmp-check
#include <mpi.h>
#include <stdio.h>
#include <xmp.h>

enum { N = 10 };

#pragma xmp nodes p[2]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p

static double r[N], z[N], total;
#pragma xmp align [i] with t[i] :: r, z

static int sent, failures;

int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm among,
              MPI_Request *request) {
  sent++;
  return PMPI_Isend(data, count, type, to, tag, among, request);
}

static void expect(const char *what, int messages, int is_right) {
  if (sent != messages || !is_right) {
    printf("%s: %d messages, and a %s result\n", what, sent, is_right ? "right" : "wrong");
    failures++;
  }
  sent = 0;
}

int main(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    r[i] = i;
  sent = 0;

  int highest = xmpc_node_num();
  char any = highest == 1;
  total = 1.5 + highest;
#pragma xmp reduction(+:total)
#pragma xmp reduction(max:highest)
#pragma xmp reduction(||:any)
  expect("three directives", 1, total == 4 && highest == 1 && any == 1);

  for (int step = 0; step < 3; step++) {
    double largest = 0;
#pragma xmp loop on t[i] reduction(max:largest)
    for (int i = 0; i < N; i++)
      largest = r[i] > largest ? r[i] : largest;
    double rr = 1000;
#pragma xmp loop on t[i] reduction(+:rr)
    for (int i = 0; i < N; i++)
      rr += r[i] * r[i];
#pragma xmp loop on t[i]
    for (int i = 0; i < N; i++)
      z[i] = step * r[i];
    double rz = 0.5;
#pragma xmp loop on t[i] reduction(+:rz)
    for (int i = 0; i < N; i++)
      rz += r[i] * z[i];
    expect("three loops", 1, largest == 9 && rr == 1285 && rz == 285 * step + 0.5);
  }

  double sum = 0, spread = 0;
  long positive = 0;
#pragma xmp loop on t[i] reduction(+:sum)
  for (int i = 0; i < N; i++)
    sum += r[i];
  const double mean = sum / N;
#pragma xmp loop on t[i] reduction(+:spread)
  for (int i = 0; i < N; i++)
    spread += (r[i] - mean) * (r[i] - mean);
#pragma xmp loop on t[i] reduction(+:positive)
  for (int i = 0; i < N; i++)
    positive += r[i] > mean;
  expect("a result that is needed", 2, spread == 82.5 && positive == 5);

#pragma xmp reduction(+:failures)
#pragma xmp task on p[0]
  puts(failures == 0 ? "PASS" : "FAIL");
  return failures != 0;
}
