// Each part looks like a mistake to a coarse check, and is none.
// ranks: 1 2 3
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xmp.h>
#define N 16
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p

struct cell {
  double moving, fixed;
};

double u[N][4], v[N][4], *heap, weight[N];
struct cell cells[N];
#pragma xmp align [i][*] with t[i] :: u, v
#pragma xmp align [i] with t[i] :: heap, cells
#pragma xmp shadow u[1][0]
#pragma xmp shadow cells[1]

static void copy_from_below(int column) {
#pragma xmp loop on t[i]
  for (int i = 1; i < N; i++)
    v[i][column] = u[i - 1][column];
}

static double upwind(int wind, double below, double here) { return wind > 5 ? below : here; }

static int count_wrong(int column, double offset, double slope) {
  int wrong = 0;
#pragma xmp loop on t[i] reduction(+ : wrong)
  for (int i = 1; i < N; i++)
    wrong += v[i][column] != offset + slope * (i - 1);
  return wrong;
}

int main(int argc, char **argv) {
  (void)argv;
  // Zeros, of either sign, need no reflect.
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    u[i][0] = -0.0;
  copy_from_below(0);
  int wrong = count_wrong(0, 0, 0);

  // Writes to another column, or another member, leave these fresh.
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    u[i][1] = cells[i].fixed = i;
#pragma xmp reflect(u, cells)
  for (int step = 1; step <= 20; step++) {
#pragma xmp loop on t[i]
    for (int i = 0; i < N; i++)
      u[i][2] = cells[i].moving = step;
    copy_from_below(1);
#pragma xmp loop on t[i]
    for (int i = 1; i < N; i++)
      v[i][3] = cells[i - 1].fixed;
  }
  wrong += count_wrong(1, 0, 1) + count_wrong(3, 0, 1);

  // Only some nodes come to a suspect nest.
  if (xmpc_node_num() == 0)
    copy_from_below(1);

  // A stale cell is only compared, is never reached, or is meant.
  int differing = 0;
#pragma xmp loop on t[i] reduction(+ : differing)
  for (int i = 1; i < N; i++) {
    differing += u[i - 1][2] != 20;
    if (argc > 5 || i > N)
      v[i][2] = u[i - 1][2] + u[i + argc + 3][2];
  }
  wrong += differing != xmp_num_nodes() - 1;
#pragma xmp loop on t[i] stale
  for (int i = 1; i < N; i++)
    v[i][2] = u[i - 1][2];

  // The stale value is loaded, but not chosen, or has a weight of zero.
  static const double weights[2] = {0, 1};
#pragma xmp loop on t[i]
  for (int i = 1; i < N; i++) {
    const double below = u[i - 1][2], here = u[i][2];
    v[i][2] = argc > 5 ? below : here;
    for (int k = 0; k < 2; k++)
      v[i][3] += weights[k] * u[i - 1 + k][2];
  }

  // Branches and helpers pass the stale cells by.
#pragma xmp loop on t[i]
  for (int i = 1; i < N; i++) {
    v[i][2] = upwind(argc, u[i - 1][2], u[i][2]);
    if (i == 0 || i > 5)
      continue;
    v[i][2] = u[i - 1][2];
  }

  // Plain C that keeps to this node's part.
  int first = N, last = -1;
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++) {
    first = i < first ? i : first;
    last = i;
  }
  for (int i = first; i <= last; i++)
    v[i][0] = u[i + argc - 2][1];
  memset(&v[first][0], 0, (size_t)(last - first + 1) * sizeof v[0]);
  heap = malloc(N * sizeof *heap);
  const double *part = heap;
#pragma xmp loop on t[i] reduction(+ : wrong)
  for (int i = 0; i < N; i++) {
    heap[i] = weight[i] + i;
    wrong += part[i - first] != i || v[i][1] != 0;
  }
  free(heap);

#pragma xmp task on p[0]
  puts(wrong ? "FAIL" : "PASS");
  return wrong != 0;
}
