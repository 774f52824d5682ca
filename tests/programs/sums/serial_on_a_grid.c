// Each nest runs twice, divided and whole, and must give the same bits.
// ranks: 2 6
// flags: -fxmp-sums=serial -fxmp-optimize -fopenmp -O2
// env: OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive XMP_TILE=2
#include <assert.h>
#include <complex.h>
#include <stdio.h>

enum { ROWS = 11, COLUMNS = 23 };
#pragma xmp nodes p[*][2]
#pragma xmp nodes last[1] = p[0][1]
#pragma xmp template t[ROWS][COLUMNS], aside[COLUMNS]
#pragma xmp distribute t[block][block] onto p
#pragma xmp distribute aside[block] onto last
static float a[ROWS][COLUMNS];
#pragma xmp align a[j][i] with t[j][i]

static float value(int j, int i) { return 1.0F / (float)(1 + (j * 31 + i * 17) % 101); }

static void add_to(float *sum, float term) { *sum += term; }

static void in_threads_and_tiles(void) {
  float sum = 0.1F, whole = 0.1F;
  for (int step = 0; step < 3; step++) {
#pragma xmp loop on t[j][i]
    for (int j = 0; j < ROWS; j++)
      for (int i = 0; i < COLUMNS; i++)
        a[j][i] = value(j + step, i);
#pragma xmp loop on t[j][i] reduction(+ : sum)
    for (int j = 0; j < ROWS; j++)
      for (int i = 0; i < COLUMNS; i++)
        sum += a[j][i];
#pragma xmp loop on t[j][i] reduction(+ : sum)
#pragma omp parallel for collapse(2) reduction(+ : sum)
    for (int j = 0; j < ROWS; j++)
      for (int i = 0; i < COLUMNS; i++)
        sum += a[j][i];
    for (int k = 0; k < 2 * ROWS * COLUMNS; k++)
      whole += value(k / COLUMNS % ROWS + step, k % COLUMNS);
  }
  assert(sum == whole);
}

static void backwards_and_unseen(void) {
  float sums[2] = {3, 4}, wholes[2] = {3, 4};
  float complex z = 1, whole = 1;
#pragma xmp loop on t[j][i] reduction(+ : sums, z)
  for (int i = COLUMNS - 1; i > 2; i -= 2) {
    z -= value(i, i) * I;
    for (int j = 0; j < i / 2; j++)
      add_to(&sums[j % 2], value(j, i)), z += value(j, i) * I;
  }
  for (int i = COLUMNS - 1; i > 2; i -= 2) {
    whole -= value(i, i) * I;
    for (int j = 0; j < i / 2; j++)
      add_to(&wholes[j % 2], value(j, i)), whole += value(j, i) * I;
  }
  assert(sums[0] == wholes[0] && sums[1] == wholes[1] && z == whole);
}

static void on_some_nodes(void) {
  float sum = 0.1F, whole = 0.1F;
#pragma xmp loop on t[ROWS - 1][i] reduction(+ : sum)
  for (int i = 0; i < COLUMNS; i++)
    sum += value(0, i);
#pragma xmp loop on aside[i] reduction(+ : sum)
  for (int i = 0; i < COLUMNS; i++)
    sum += value(1, i);
  for (int k = 0; k < 2 * COLUMNS; k++)
    whole += value(k / COLUMNS, k % COLUMNS);
  assert(sum == whole);
}

int main(void) {
  in_threads_and_tiles();
  backwards_and_unseen();
  on_some_nodes();
  puts("PASS");
  return 0;
}
