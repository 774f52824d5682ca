// Sweeps along one distributed axis give the serial bits with every size of block that the tuner
// tries: symmetric SOR, tridiagonal solves, and a wide stencil over blocks that are thin or empty.
// ranks: 1 2 5
// flags: -O2 -fxmp-auto-reflect -Wall -Wextra -Wshadow -Werror
#include <math.h>
#include <stdio.h>
#include <xmp.h>

enum { N = 14, M = 131, SWEEPS = 16 };

static int sizes[5];
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p

static double u[N][M], diagonal[N][M], right[N][M], columns[M][N];
#pragma xmp align [i][*] with t[i] :: u, diagonal, right
#pragma xmp align columns[*][i] with t[i]

static double su[N][M], sdiagonal[N][M], sright[N][M], scolumns[M][N], swide[N][M];

#define START(i, j) (((i) * 37 + (j) * 11) % 23 + 5.0)
#define CHANGE(u) 1.3 * ((u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]) / 4 - u[i][j])
#define ELIMINATE(diagonal, right)                                                                 \
  {                                                                                                \
    const double factor = 1 / diagonal[i - 1][j];                                                  \
    diagonal[i][j] -= factor / 8;                                                                  \
    right[i][j] -= factor * right[i - 1][j];                                                       \
  }
#define SUBSTITUTE(diagonal, right) right[i][j] = (right[i][j] - right[i + 1][j]) / diagonal[i][j]
#define WIDE(a) a[i][j] = (a[i - 3][j] + a[i - 1][j - 2] + a[i + 2][j + 2] + a[i][j]) / 3.9

static int symmetric_sor(void) {
  double largest = 0, serial_largest = 0, squares = 0, serial_squares = 0;
#pragma xmp loop on t[i] reduction(max:largest)
  for (int i = 1; i < N - 1; i++)
    for (int j = 1; j < M - 1; j++) {
      const double change = CHANGE(u);
      u[i][j] += change;
      largest = fmax(largest, fabs(change));
    }
#pragma xmp loop on t[i] reduction(+:squares)
  for (int i = N - 2; i > 0; i--)
    for (int j = M - 2; j > 0; j--) {
      u[i][j] += CHANGE(u);
      squares += u[i][j] * u[i][j];
    }

  for (int i = 1; i < N - 1; i++)
    for (int j = 1; j < M - 1; j++) {
      const double change = CHANGE(su);
      su[i][j] += change;
      serial_largest = fmax(serial_largest, fabs(change));
    }
  for (int i = N - 2; i > 0; i--)
    for (int j = M - 2; j > 0; j--) {
      su[i][j] += CHANGE(su);
      serial_squares += su[i][j] * su[i][j];
    }
  return largest != serial_largest || fabs(squares / serial_squares - 1) > 1e-12;
}

static void solve_lines(int lines) {
#pragma xmp loop on t[i]
  for (int i = 1; i < N; i++)
    for (int j = 0; j < lines; j++)
      ELIMINATE(diagonal, right)
#pragma xmp loop on t[i]
  for (int i = N - 2; i >= 0; i--)
    for (int j = 0; j < lines; j++)
      SUBSTITUTE(diagonal, right);
#pragma xmp loop (i) on t[i]
  for (int j = 0; j < lines; j += 3)
    for (int i = 1; i < N; i++)
      columns[j][i] += columns[j][i - 1] / 7;

  for (int i = 1; i < N; i++)
    for (int j = 0; j < lines; j++)
      ELIMINATE(sdiagonal, sright)
  for (int i = N - 2; i >= 0; i--)
    for (int j = 0; j < lines; j++)
      SUBSTITUTE(sdiagonal, sright);
  for (int j = 0; j < lines; j += 3)
    for (int i = 1; i < N; i++)
      scolumns[j][i] += scolumns[j][i - 1] / 7;
}

static int wide_stencil_on_uneven_blocks(void) {
#pragma xmp template uneven[N]
#pragma xmp distribute uneven[gblock(sizes)] onto p
  double wide[N][M];
#pragma xmp align wide[i][*] with uneven[i]
  int i, j, wrong = 0;
#pragma xmp loop on uneven[i]
  for (i = 0; i < N; i++)
    for (j = 0; j < M; j++)
      wide[i][j] = START(i, j);
  for (int sweep = 0; sweep < SWEEPS; sweep++) {
    for (i = 3; i < N - 2; i++)
      for (j = 2; j < M - 2; j++)
        WIDE(swide);
#pragma xmp loop on uneven[i]
    for (i = 3; i < N - 2; i++)
      for (j = 2; j < M - 2; j++)
        WIDE(wide);
    wrong += i != N - 2 || j != M - 2;
  }
#pragma xmp loop on uneven[i] reduction(+:wrong)
  for (i = 0; i < N; i++)
    for (j = 0; j < M; j++)
      wrong += wide[i][j] != swide[i][j];
  return wrong;
}

int main(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++)
      su[i][j] = sdiagonal[i][j] = sright[i][j] = scolumns[j][i] = swide[i][j] = START(i, j);
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++)
      u[i][j] = diagonal[i][j] = right[i][j] = columns[j][i] = START(i, j);

  int wrong = 0;
  for (int sweep = 0; sweep < SWEEPS; sweep++) {
    wrong += symmetric_sor();
    solve_lines(M);
  }
  for (int lines = 0; lines < 40; lines++) // more ranges than a nest remembers
    solve_lines(lines);

  const int nodes = xmp_num_nodes();
  if (nodes == 5)
    sizes[1] = 5, sizes[3] = 1;
  sizes[nodes - 1] = N - sizes[1] - sizes[3];
  wrong += wide_stencil_on_uneven_blocks();

#pragma xmp loop on t[i] reduction(+:wrong)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++)
      wrong += u[i][j] != su[i][j] || right[i][j] != sright[i][j] ||
               diagonal[i][j] != sdiagonal[i][j] || columns[j][i] != scolumns[j][i];
#pragma xmp task on p[0]
  puts(wrong == 0 ? "PASS" : "FAIL");
  return wrong != 0;
}
