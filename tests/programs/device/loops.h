// Distributed loops on a device, and every way to reach an array from them.
#include "both_models.h"

enum { N = 13, M = 7 };
#define BOTH 2

#pragma xmp nodes p[*], q[*][2]
#pragma xmp template line[N], tiny[1], cycle[N], pairs[N], plane[N][M], mixed[N][M], rows[N][M]
#pragma xmp distribute line[block] onto p
#pragma xmp distribute tiny[block] onto p
#pragma xmp distribute cycle[cyclic] onto p
#pragma xmp distribute pairs[cyclic(2)] onto p
#pragma xmp distribute plane[block][block] onto q
#pragma xmp distribute mixed[cyclic][cyclic(2)] onto q
#pragma xmp distribute rows[block][*] onto p

int u[N], v[N], lonely[1], c[N], d[N], a[N][M], b[N][M], r[N][M];
#pragma xmp align [i] with line[i] :: u, v
#pragma xmp align lonely[i] with tiny[i]
#pragma xmp align c[i] with cycle[i]
#pragma xmp align d[i] with pairs[i]
#pragma xmp align a[i][j] with plane[i][j]
#pragma xmp align b[i][j] with mixed[i][j]
#pragma xmp align r[i][j] with rows[i][j]
#pragma xmp shadow u[1]
#pragma xmp shadow a[1][1]

struct Point { double x; char tag; };
struct Point points[N];
#pragma xmp align points[i] with line[i]

struct Grid { int cells[N]; int scale; };
#pragma xmp align Grid.cells[i] with line[i]
struct Grid grid;

static void expect_plane(int add) {
#pragma xmp loop (i, j) on plane[i][j]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++)
      CHECK(a[i][j] == i * M + j + add);
}

static void either_order_and_implicit_copies(void) {
#pragma xmp loop on line[i]
  KERNEL()
  for (int i = 0; i < N; i++)
    u[i] = i;
  KERNEL()
#pragma xmp loop on line[i]
  for (int i = N - 1; i >= 0; i -= 3)
    u[i] += 100;
  int k;
#pragma xmp loop on line[k + 1]
  KERNEL()
  for (k = -1; k <= N - 2; k++)
    v[k + 1] = u[k + 1] + xmpc_node_num();
#pragma xmp loop on line[i]
  for (int i = 0; i < N; i++)
    CHECK(v[i] == i + (i % 3 == 0) * 100 + xmpc_node_num());
}

static void nodes_that_own_nothing(void) {
  DATA(lonely) {
#pragma xmp loop on tiny[i]
    KERNEL()
    for (int i = 0; i < 1; i++)
      lonely[i] = 7;
    TO_HOST(lonely)
    TO_DEVICE(lonely[0:1])
  }
#pragma xmp task on tiny[0]
  CHECK(lonely[0] == 7);
}

static void nests(void) {
  int i, j;
#pragma xmp loop (i, j) on plane[i][j]
  KERNEL(collapse(BOTH))
  for (i = 0; i < N; i++) {
    for (j = 0; j < M; j++)
      a[i][j] = i * M + j;
  }
  expect_plane(0);

  KERNEL()
#pragma xmp loop (i, j) on plane[i][j]
  for (int i = 0; i < N; i++) {
    for (int j = 0; j < 3; j++)
      a[i][j]++;
#pragma acc loop vector
#pragma omp simd
    for (int j = 3; j < M; j++)
      a[i][j]++;
  }
  expect_plane(1);

#pragma xmp loop on plane[i][*]
  KERNEL(collapse(2))
  for (i = 0; i < N; i++)
#pragma xmp loop (j) on plane[i][j]
    for (j = 0; j < M; j++)
      a[i][j]++;
  expect_plane(2);

#pragma xmp loop (i, j) on plane[i][j]
  for (int i = 0; i < N; i++)
    KERNEL()
    for (int j = 0; j < M; j++)
      a[i][j]++;
  expect_plane(3);

  for (int row = 0; row < N; row++)
#pragma xmp loop (j) on plane[row][j]
    KERNEL()
    for (int j = 0; j < M; j++)
      a[row][j]++;
  expect_plane(4);

#pragma xmp loop (i, j) on rows[i][j]
  KERNEL()
  for (int i = 0; i < N; i++)
    for (int j = i % M; j < M; j++)
      r[i][j] = 1;
#pragma xmp loop on rows[i][*]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++)
      CHECK(r[i][j] == (j >= i % M));
}

static void several_loops_in_one_region(int row) {
#pragma acc kernels
#pragma omp target
  {
#pragma xmp loop on line[i]
    for (int i = 0; i < N; i++)
      u[i] = 2 * i;
#pragma xmp loop on line[i]
#pragma acc loop independent
#pragma omp parallel for
    for (int i = 1; i < N; i++)
      u[i]++;
#pragma xmp loop (j) on plane[row][j]
    for (int j = 0; j < M; j++)
      a[row][j] = -1;
    for (int i = 0; i < N; i++)
#pragma xmp loop (j) on plane[i][j]
      for (int j = 0; j < M; j++)
        a[i][j] = i * M + j + (i == row ? a[i][j] + 1 : 0);
  }
#pragma acc parallel
#pragma omp target
  {
#pragma acc loop gang
#pragma omp teams distribute parallel for
#pragma xmp loop on line[i]
    for (int i = 0; i < N; i++)
      v[i] = u[i];
  }
#pragma xmp loop on line[i]
  for (int i = 0; i < N; i++)
    CHECK(v[i] == 2 * i + (i > 0));
  expect_plane(0);
}

static void cyclic_loops(int step) {
  int i, j;
#pragma xmp loop on cycle[i]
  KERNEL()
  for (i = 0; i < N; i++)
    c[i] = i;
#pragma xmp loop on cycle[i]
  KERNEL()
  for (int i = N - 1; i > 0; i -= step)
    c[i * 1] = -i;
#pragma xmp loop on pairs[i]
  KERNEL()
  for (int i = 1; i < N; i += step)
    d[i] = i;
#pragma xmp loop on cycle[i]
  for (i = 0; i < N; i++)
    CHECK(c[i] == (i % 3 == 0 ? -i : i));
#pragma xmp loop on pairs[i]
  for (i = 0; i < N; i++)
    CHECK(d[i] == (i % 3 == 1 ? i : 0));

#pragma xmp loop (i, j) on mixed[i][j]
  KERNEL(collapse(2))
  for (i = 0; i < N; i++)
    for (j = 0; j < M; j++)
      b[i][j] = i * M + j;
#pragma xmp loop (i, j) on mixed[i][j]
  for (i = 0; i < N; i++)
    for (j = 0; j < M; j++)
      CHECK(b[i][j] == i * M + j);

#pragma xmp loop on line[2 * i]
  KERNEL()
  for (int i = 0; i < N / 2; i++)
    u[2 * i] = -5;
#pragma xmp loop on line[i]
  for (i = 0; i < N - 1; i++)
    CHECK((u[i] == -5) == (i % 2 == 0));
}

static void margins(void) {
  DATA(a) {
#pragma xmp loop (i, j) on plane[i][j] expand(1, 1)
    KERNEL(collapse(2))
    for (int i = 0; i < N; i++)
      for (int j = 0; j < M; j++)
        a[i][j] = i * M + j;
#pragma xmp loop (i, j) on plane[i][j] margin(-1, -1)
    KERNEL(collapse(2))
    for (int i = 0; i < N; i++)
      for (int j = 0; j < M; j++)
        a[i][j]++;
#pragma xmp loop (i, j) on plane[i][j] expand(-1, -1)
    KERNEL(collapse(2))
    for (int i = 0; i < N; i++)
      for (int j = 0; j < M; j++)
        a[i][j]++;
  }
  expect_plane(1);
}

static void reductions(void) {
  int sum = 1000, most = 0;
#pragma xmp loop on line[i] reduction(+:sum)
  KERNEL(reduction(+:sum))
  for (int i = 0; i < N; i++)
    sum += i;
  KERNEL(reduction(max:most))
#pragma xmp loop on line[i] reduction(max:most)
  for (int i = 0; i < N; i++)
    most = i > most ? i : most;
  CHECK(sum == 1000 + N * (N - 1) / 2 && most == N - 1);

  DATA(sum) {
    sum = SEPARATE ? -1 : sum;
#pragma xmp loop on line[i] reduction(+:sum) acc
    KERNEL(reduction(+:sum))
    for (int i = 0; i < N; i++)
      sum += 1;
    CHECK(!SEPARATE || sum == -1);
  }
  CHECK(sum == 1000 + N * (N - 1) / 2 + N);
}

#pragma acc routine seq
static int sum_of(const int *row, int count) {
  int sum = 0;
  while (count-- > 0)
    sum += row[count];
  return sum;
}

static void rows_addresses_and_members(struct Grid *g) {
  const int scale = g->scale = 3;
#pragma xmp loop on line[i]
  KERNEL()
  for (int i = 0; i < N; i++) {
    const int *own = u;
    points[i].x = sum_of(r[i], M) + sum_of(&r[i][0], sizeof r[i] / sizeof r[i][0]);
    points[i].tag = own + 1 <= &u[i];
    g->cells[i] = scale * i;
  }
  DATA(grid.cells)
#pragma xmp loop on line[i]
  KERNEL()
  for (int i = 0; i < N; i++)
    grid.cells[i]++;
#pragma xmp loop on line[i]
  for (int i = 0; i < N; i++)
    CHECK(points[i].x == 2 * (M - i % M) && points[i].tag && grid.cells[i] == 3 * i + 1);
}

/// A store to one member leaves a bound in another as it is.
static void bounds_in_structs(void) {
  struct { int rows, last; } size = {N, 0};
#pragma acc serial copy(size)
#pragma omp target map(tofrom: size)
  {
    size.last = N - 1;
#pragma xmp loop on line[i]
    for (int i = 0; i < size.rows; i++)
      v[i] = size.last - i;
  }
#pragma xmp loop on line[i]
  for (int i = 0; i < N; i++)
    CHECK(v[i] == N - 1 - i);
}

/// The two are mapped alike, but differ in length.
static void fill_both(int shorter[], int longer[]) {
#pragma xmp align [i] with line[i] :: shorter, longer
#pragma xmp loop on line[i]
  KERNEL()
  for (int i = 0; i < N; i++)
    longer[i] = i;
#pragma xmp array on line[0:N - 4]
  shorter[:] = 1;
}

static void parameters_of_different_lengths(void) {
  int shorter[N - 4];
#pragma xmp align shorter[i] with line[i]
  fill_both(shorter, v);
#pragma xmp loop on line[i]
  for (int i = 0; i < N; i++)
    CHECK(v[i] == i && (i >= N - 4 || shorter[i] == 1));
}

static void add(int n, int m, double target[n][m], const double source[n][m]) {
#pragma xmp template shape[n][m]
#pragma xmp distribute shape[block][block] onto q
#pragma xmp align [i][j] with shape[i][j] :: target, source
#pragma xmp loop (i, j) on shape[i][j]
  KERNEL(collapse(2))
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      target[i][j] += source[i][j];
}

static void parameters_and_local_arrays(int n, int m) {
#pragma xmp template shape[n][m]
#pragma xmp distribute shape[block][block] onto q
  double x[n][m], y[n][m];
#pragma xmp align [i][j] with shape[i][j] :: x, y
#pragma xmp loop (i, j) on shape[i][j]
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      x[i][j] = y[i][j] = i - j;
  add(n, m, x, y);
  DATA(x, y)
  add(n, m, x, y);
#pragma xmp loop (i, j) on shape[i][j]
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      CHECK(x[i][j] == 3 * (i - j));
}

static void a_local_hides_the_array(void) {
  int u[2] = {1, 2};
  DATA(u)
  SERIAL
  u[1] += u[0];
  CHECK(u[1] == 3);
}

int main(void) {
  either_order_and_implicit_copies();
  nodes_that_own_nothing();
  nests();
  several_loops_in_one_region(N - 2);
  cyclic_loops(3);
  margins();
  reductions();
  rows_addresses_and_members(&grid);
  bounds_in_structs();
  parameters_of_different_lengths();
  parameters_and_local_arrays(5, 9);
  a_local_hides_the_array();
  return verdict();
}
