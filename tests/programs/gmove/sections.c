// Every pairing of global and local operands, with steps, fills, conversions, structs and overlap.
// ranks: 1 3
#include <stdio.h>
#include <stdlib.h>

#define N 11

#pragma xmp nodes p[*]
#pragma xmp template blocks[N]
#pragma xmp template cycles[N]
#pragma xmp distribute blocks[block] onto p
#pragma xmp distribute cycles[cyclic(2)] onto p

struct pair {
  char tag;
  double value;
};

int a[N][N];
double b[N][N];
struct pair pairs[N];
#pragma xmp align a[i][*] with blocks[i]
#pragma xmp align b[*][j] with cycles[j]
#pragma xmp align pairs[i] with cycles[i]
#pragma xmp shadow a[1][0]

static int wrong;

static void move_between_arrays(void) {
  double seen[N][N];
#pragma xmp gmove
  b[:][:] = a[N - 1:N:-1][:];
#pragma xmp gmove async(7)
  seen[:][:] = b[:][:];
#pragma xmp wait_async(7)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      wrong += seen[i][j] != 100 * (N - 1 - i) + j;
}

static void move_through_pointer(void) {
  int *line = calloc(N, sizeof *line), *middle = line + 4;
#pragma xmp gmove
  middle[-4:4:2] = a[1:4:3][5];
  for (int k = 0; k < 4; k++)
    wrong += line[2 * k] != 100 * (1 + 3 * k) + 5 || line[2 * k + 1] != 0;
  free(line);
}

static void shift_and_fill(void) {
  int column[N], corner = 0;
  const double half = 0.5;
  double row[N];
#pragma xmp gmove
  a[1:N - 1][:] = a[0:N - 1][:];
#pragma xmp gmove
  a[0:3][2] = a[N - 1][N - 1];
#pragma xmp gmove
  column[:] = a[:][2];
#pragma xmp gmove
  corner = a[N - 1][N - 1];
#pragma xmp gmove
  b[3][:] = half;
#pragma xmp gmove
  row[:] = b[3][:];
  wrong += corner != 100 * (N - 2) + N - 1;
  for (int i = 0; i < N; i++)
    wrong += column[i] != (i < 3 ? corner : 100 * (i - 1) + 2) || row[i] != half;
}

static void move_structs(void) {
  struct pair given = {'x', 2.5}, taken = {0, 0};
#pragma xmp gmove
  pairs[N - 2] = given;
#pragma xmp gmove
  taken = pairs[N - 2];
  wrong += taken.tag != 'x' || taken.value != 2.5;
}

// Messages of megabytes, and more sections than the cache of schedules holds.
static void move_large_sections(void) {
  enum { LARGE = 900 };
#pragma xmp template t[LARGE]
#pragma xmp distribute t[block] onto p
  long rows[LARGE][LARGE], columns[LARGE][LARGE];
#pragma xmp align rows[i][*] with t[i]
#pragma xmp align columns[*][j] with t[j]
#pragma xmp shadow columns[0][1]
#pragma xmp loop on t[i]
  for (int i = 0; i < LARGE; i++)
    for (int j = 0; j < LARGE; j++)
      rows[i][j] = i * LARGE + j;
#pragma xmp gmove
  columns[:][:] = rows[:][:];
  for (int i = 0; i < LARGE; i++) {
#pragma xmp loop on t[j]
    for (int j = 0; j < LARGE; j++)
      wrong += columns[i][j] != i * LARGE + j;
    long diagonal;
    const int k = i % 400;
#pragma xmp gmove
    diagonal = columns[k][k];
    wrong += diagonal != k * LARGE + k;
  }
}

int main(void) {
#pragma xmp loop on blocks[i]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      a[i][j] = 100 * i + j;
  move_between_arrays();
  move_through_pointer();
  shift_and_fill();
  move_structs();
  move_large_sections();
#pragma xmp reduction(+ : wrong)
#pragma xmp task on p[0]
  puts(wrong == 0 ? "PASS" : "FAIL");
  return wrong != 0;
}
