// Periodic subscripts in every form, on extents that are known only at run time, through swapped
// pointers and aligned parameters. Blocks are narrower than the stencil on the larger rank counts.
// ranks: 1 2 5
// flags: -fxmp-auto-reflect -Wall -Wextra -Werror
#include <stdio.h>
#include <stdlib.h>
#include <xmp.h>

enum { NX = 6, MOST = 16 };
static int n;
static const int cy[3] = {0, 2, -1}, cx[3] = {1, -1, 0};

#pragma xmp nodes p[*]
#pragma xmp template t[:]
#pragma xmp distribute t[block] onto p

static long (*a)[NX], (*b)[NX];
#pragma xmp align [j][*] with t[j] :: a, b

static long ra[MOST][NX], rb[MOST][NX];

static int wrap(int index, int extent) { return (index % extent + extent) % extent; }

// Called with a plain and with a wrapped row, so no one rewriting serves both.
static long cell(int row, int column) { return a[row][column]; }
static long serial_cell(int row, int column) { return ra[row][column]; }

#define VALUE(from, cell)                                                                          \
  long value = from[(j + 1) % rows][(i + NX - 1) % NX] + 2 * from[j == 0 ? rows - 1 : j - 1][i];   \
  for (int k = 0; k < 3; k++) {                                                                    \
    int row = j - cy[k];                                                                           \
    if (row < 0)                                                                                   \
      row += rows;                                                                                 \
    if (row >= rows)                                                                               \
      row -= rows;                                                                                 \
    value += (k + 3) * from[row][wrap(i - cx[k], NX)];                                             \
  }                                                                                                \
  const unsigned short far = (j + 3) % rows;                                                       \
  value += 7 * from[wrap(j - 2, rows)][i] + 11 * from[far][i];                                     \
  value += 13 * from[i % 2 ? (j + 1) % rows : (j + rows - 1) % rows][i];                           \
  value += 17 * cell(j, i) + 19 * cell((j + 2) % rows, i);

static void step(int rows, long from[rows][NX], long to[rows][NX]) {
#pragma xmp align [j][*] with t[j] :: from, to
#pragma xmp loop on t[j]
  for (int j = 0; j < rows; j++)
    for (int i = 0; i < NX; i++) {
      VALUE(from, cell)
      to[j][i] = value % 1009;
    }
}

static void serial_step(int rows) {
  for (int j = 0; j < rows; j++)
    for (int i = 0; i < NX; i++) {
      VALUE(ra, serial_cell)
      rb[j][i] = value % 1009;
    }
  for (int j = 0; j < rows; j++)
    for (int i = 0; i < NX; i++)
      ra[j][i] = rb[j][i];
}

int main(int argc, char **argv) {
  (void)argv;
  n = 6 + argc;
#pragma xmp template_fix t[n]
  a = xmp_malloc(xmp_desc_of(a), n, NX);
  b = xmp_malloc(xmp_desc_of(b), n, NX);
  for (int j = 0; j < n; j++)
    for (int i = 0; i < NX; i++)
      ra[j][i] = 31 * j * j + i;
#pragma xmp loop on t[j]
  for (int j = 0; j < n; j++)
    for (int i = 0; i < NX; i++)
      a[j][i] = ra[j][i];

  for (int time = 0; time < 12; time++) {
    step(n, a, b);
    serial_step(n);
    void *old = a;
    a = b;
    b = old;
  }

  int wrong = 0;
#pragma xmp loop on t[j] reduction(+:wrong)
  for (int j = 0; j < n; j++)
    for (int i = 0; i < NX; i++)
      wrong += a[j][i] != ra[j][i];
  free(a);
  free(b);
  puts(wrong == 0 ? "PASS" : "FAIL");
  return wrong != 0;
}
