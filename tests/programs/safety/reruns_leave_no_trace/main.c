// The shadow of `u` is stale, and each nest may read it, so most are run twice. None of them computes
// from it, and all must behave as if they had run once.
// ranks: 2 3
// flags: -fopenmp
// env: OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive
#include "field.h"

#include <math.h>
#include <stdio.h>
#include <xmp.h>

struct cell {
  char tag;
  long double value;
};

double u[N], v[N], total;
struct cell cells[N];
#pragma xmp align cells[i] with t[i]
double rows[N][2];
#pragma xmp align rows[i][*] with t[i]
static _Thread_local int turns_of_thread;

static int wrong;
static void expect(int holds, int line) {
  if (!holds && ++wrong)
    fprintf(stderr, "wrong at line %d\n", line);
}
#define EXPECT(condition) expect(condition, __LINE__)

static void expect_v(double times) {
#pragma xmp loop on t[i]
  for (int i = 1; i < N; i++)
    EXPECT(v[i] == times * (i + 1));
}

int main(int argc, char **argv) {
  (void)argv;
  const int never = argc > 5;
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    u[i] = -1;
#pragma xmp reflect(u)
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    u[i] = i + 1;

  // Arrays, variables and reductions that build on their old values.
  int count = 0, stale = 0, fresh = 0, visits[N] = {0}, where = -1, last;
  double sum = 0, most = 0;
#pragma xmp loop on t[i] reduction(+ : sum, count, stale) reduction(firstmax : most / where /)
  for (int i = 1; i < N; i++) {
    const double below = u[i - 1];
    v[i] += never ? below : u[i];
    sum += v[i];
    total += 1;
    count++;
    visits[i]++;
    last = i;
    stale += below == -1;
    if (below == i && last == 8)
      fresh = 1;
    if (i % 4 > most)
      most = i % 4, where = i;
  }
  expect_v(1);
  EXPECT(count == N - 1 && sum == N * (N + 1) / 2 - 1 && most == 3 && where == 3);
  EXPECT(stale == xmp_num_nodes() - 1 && (xmp_num_nodes() != 2 || !fresh));
#pragma xmp reduction(+ : total, visits)
  EXPECT(total == N - 1 && visits[1] == 1 && visits[N - 1] == 1);

  // A weight of zero gives a zero of either sign, and padding is no result.
  const double weights[2] = {0, 1};
#pragma xmp loop on t[i]
  for (int i = 1; i < N; i++)
    cells[i] = (struct cell){'a', weights[never] * u[i - 1]};

  // Of another file's functions, only those that change nothing are called again.
#pragma xmp loop on t[i]
  for (int i = 1; i < N; i++)
    v[i] += own(i);
#pragma xmp loop on t[i]
  for (int i = 1; i < N; i++)
    v[i] += counted(never ? u[i - 1] : u[i]);
#pragma xmp reduction(+ : calls)
  EXPECT(calls == N - 1);
  expect_v(3);

#pragma xmp array on t[1 : N - 1]
  v[1 : N - 1] += weights[never] * u[0 : N - 1] + u[1 : N - 1];
  expect_v(4);

  // Weights of zero, a store that another replaces, and a row pointer that no iteration follows.
  const double none = never;
#pragma xmp loop on t[i]
  for (int i = 1; i < N; i++)
    v[i] += none * u[i - 1] + fmax(none, -1) * u[i - 1] + u[i];
#pragma xmp loop on t[i]
  for (int i = 1; i < N; i++) {
    const double old = v[i];
    v[i] = u[i - 1];
    if (!never)
      v[i] = old;
  }
#pragma xmp loop on t[i]
  for (int i = 1; i < N; i++) {
    const double *above = rows[i - 1];
    for (int j = 0; j < never; j++)
      v[i] += above[j];
  }
  expect_v(5);

  // The nodes outside a task keep their stale cells too.
#pragma xmp task on t[1]
  v[1] += never ? u[0] : 0;
  stale = 0;
#pragma xmp loop on t[i] reduction(+ : stale)
  for (int i = 1; i < N; i++)
    stale += u[i - 1] == -1;
  EXPECT(stale == xmp_num_nodes() - 1);

  // Each thread has its own copy of this variable.
  int turns = 0;
#pragma xmp loop on t[i]
#pragma omp parallel for
  for (int i = 1; i < N; i++) {
    turns_of_thread++;
    v[i] += never ? u[i - 1] : 0;
  }
#pragma omp parallel reduction(+ : turns)
  turns += turns_of_thread;
#pragma xmp reduction(+ : turns)
  EXPECT(turns == N - 1);

  // A shadow that the program sets holds what the program wants.
  int first = N;
#pragma xmp loop on t[i]
  for (int i = N - 1; i >= 0; i--)
    first = i;
  if (first > 0)
    u[first - 1] = 100;
#pragma xmp loop on t[i]
  for (int i = 1; i < N; i++)
    v[i] = u[i - 1];
  EXPECT(first == 0 || v[first] == 100);

#pragma xmp reduction(+ : wrong)
#pragma xmp task on p[0]
  puts(wrong ? "FAIL" : "PASS");
  return wrong != 0;
}
