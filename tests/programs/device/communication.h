// Every directive that takes `acc`: it must act on the device's copies and leave the host's alone.
#include "both_models.h"

#include <complex.h>

enum { N = 12, M = 6, STALE = -1 };

#pragma xmp nodes p[*], q[*][2]
#pragma xmp template line[N], cycle[N], tiny[1], plane[N][M]
#pragma xmp distribute line[block] onto p
#pragma xmp distribute tiny[block] onto p
#pragma xmp distribute cycle[cyclic] onto p
#pragma xmp distribute plane[block][block] onto q

int u[N], v[N], c[N], lonely[1];
double real[N], a[N][M], deep[2][N][3][M];
char letters[N][M];
float _Complex waves[N];
#pragma xmp align [i] with line[i] :: u, v, real, waves
#pragma xmp align c[i] with cycle[i]
#pragma xmp align lonely[i] with tiny[i]
#pragma xmp align [i][j] with plane[i][j] :: a, letters
#pragma xmp align deep[*][i][*][j] with plane[i][j]
#pragma xmp shadow [2] :: u, v, waves
#pragma xmp shadow lonely[1]
#pragma xmp shadow [1][1] :: a, letters
#pragma xmp shadow deep[0][1][0][1]

struct Model { double *values; double sums[N]; };
#pragma xmp align Model.values[i] with line[i]
#pragma xmp align Model.sums[i] with line[i]
#pragma xmp shadow Model.values[*]

static int wrapped(int i, int n) { return (i + n) % n; }

/// Gives the device `base + i` with a stale shadow, and the host nothing but stale values.
static void set_on_device(int *x, int base) {
#pragma xmp align x[i] with line[i]
#pragma xmp shadow x[2]
#pragma xmp loop on line[i] expand(/unbound/2)
  for (int i = 0; i < N; i++)
    x[i] = STALE;
  TO_DEVICE(x)
#pragma xmp loop on line[i]
  KERNEL()
  for (int i = 0; i < N; i++)
    x[i] = base + i;
}

/// Whether the device has that pattern, periodically, so far around each element.
static void expect_on_device(int *x, int base, int below, int above) {
#pragma xmp align x[i] with line[i]
#pragma xmp shadow x[2]
#pragma xmp loop on line[i] expand(/unbound/2)
  for (int i = 0; i < N; i++)
    CHECK(!SEPARATE || x[i] == STALE);
  TO_HOST(x)
  int first = N, last = -1;
#pragma xmp loop on line[i]
  for (int i = 0; i < N; i++)
    first = first < i ? first : i, last = i;
  for (int i = first - 2; last >= 0 && i <= last + 2; i++)
    CHECK(x[i] == (i >= first - below && i <= last + above ? base + wrapped(i, N) : STALE));
}

static void widths_and_async(int width) {
  DATA(u, v) {
    for (int below = 0; below <= width; below++) {
      set_on_device(u, 100);
      set_on_device(v, 200);
#pragma xmp reflect (u, v) width(/periodic/below:1) acc
      expect_on_device(u, 100, below, 1);
      expect_on_device(v, 200, below, 1);
    }
    set_on_device(u, 300);
    set_on_device(v, 400);
#pragma xmp reflect (u) width(/periodic/2) acc async(1)
#pragma xmp reflect (v) width(/periodic/0:2) async(2) acc
#pragma xmp wait_async (2, 1) acc
    expect_on_device(u, 300, 2, 2);
    expect_on_device(v, 400, 0, 2);

    if (SEPARATE) {
      set_on_device(u, 500);
#pragma xmp reflect (u) width(/periodic/2) host
      expect_on_device(u, 500, 0, 0);
    }
  }
}

static void do_on_parameter(int *x) {
#pragma xmp align x[i] with line[i]
#pragma xmp shadow x[2]
#pragma xmp reflect_do (x) acc
}

static void planned(void) {
  ENTER(u, v)
#pragma xmp reflect_init (u) width(/periodic/1:0) acc
#pragma xmp reflect_init (v) width(/periodic/2) acc
  set_on_device(u, 100);
  set_on_device(v, 200);
#pragma xmp reflect_do (u, v) async(3) acc
#pragma xmp wait_async (3) acc
  expect_on_device(u, 100, 1, 0);
  expect_on_device(v, 200, 2, 2);
  // The array returns at another address, since something else has taken its old one.
  int filler[4][N + 4] = {{0}};
  for (int turn = 0; turn < 4; turn++) {
    EXIT(u)
    ENTER(filler[turn][0:N / xmp_num_nodes() + 4])
    ENTER(u)
#pragma xmp reflect_init (u) width(/periodic/turn % 3) acc
    set_on_device(u, turn);
    do_on_parameter(u);
    expect_on_device(u, turn, turn % 3, turn % 3);
  }
  for (int turn = 0; turn < 4; turn++) {
    EXIT(filler[turn][0:N / xmp_num_nodes() + 4])
  }
  CHECK(filler[0][0] == 0);
  EXIT(u, v)
}

static void swapped_pointers(void) {
  int *now, *next;
#pragma xmp align [i] with line[i] :: now, next
#pragma xmp shadow [1] :: now, next
  now = xmp_malloc(xmp_desc_of(now), N);
  next = xmp_malloc(xmp_desc_of(next), N);
#pragma xmp loop on line[i]
  for (int i = 0; i < N; i++)
    now[i] = i;
  DATA(now, next) {
#pragma xmp reflect_init (now) width(/periodic/1) acc
    for (int step = 0; step < 5; step++) {
      if (step % 3 == 0) {
#pragma xmp reflect (now) width(/periodic/1) async(0) acc
      } else {
#pragma xmp reflect_do (now) acc
      }
#pragma xmp loop on line[i] peel_and_wait(0, -1)
      KERNEL()
      for (int i = 0; i < N; i++)
        next[i] = now[i - 1];
      int *old = now;
      now = next;
      next = old;
    }
  }
#pragma xmp loop on line[i]
  for (int i = 0; i < N; i++)
    CHECK(now[i] == wrapped(i - 5, N));
  free(now);
  free(next);
}

static void corners_and_dimensions(void) {
#pragma xmp loop (i, j) on plane[i][j]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++) {
      letters[i][j] = (char)(a[i][j] = i * M + j);
      for (int k = 0; k < 6; k++)
        deep[k / 3][i][k % 3][j] = k * 100 + i * M + j;
    }
  DATA(a, letters, deep) {
#pragma xmp reflect (letters, a) width(/periodic/1, /periodic/1) acc
#pragma xmp reflect (deep) width(0, /periodic/1, 0, /periodic/1) acc
  }
#pragma xmp loop (i, j) on plane[i][j] expand(/unbound/1, /unbound/1)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++) {
      const int cell = wrapped(i, N) * M + wrapped(j, M);
      CHECK(a[i][j] == cell && letters[i][j] == cell);
      for (int k = 0; k < 6; k++)
        CHECK(deep[k / 3][i][k % 3][j] == k * 100 + cell);
    }
}

static void only_owners_need_the_array(void) {
#pragma xmp task on tiny[0]
  {
    lonely[0] = 9;
    ENTER(lonely)
  }
#pragma xmp reflect (lonely) width(/periodic/1) acc
#pragma xmp task on tiny[0]
  {
    EXIT(lonely)
    int before = -1;
    CHECK(lonely[before] == 9);
  }
}

static void shadows_are_added(void) {
#pragma xmp loop (i, j) on plane[i][j] expand(/unbound/1, /unbound/1)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++)
      letters[i][j] = (char)(a[i][j] = 0);
#pragma xmp loop on line[i] expand(/unbound/2)
  for (int i = 0; i < N; i++)
    waves[i] = 0;
  DATA(a, letters, waves) {
    SERIAL
#pragma xmp loop (i, j) on plane[i][j]
    for (int i = 0; i < N; i++)
      for (int j = 0; j < M; j++)
        for (int k = 0; k < 9; k++) {
          a[i + k / 3 - 1][j + k % 3 - 1] += 0.5;
          letters[i + k / 3 - 1][j + k % 3 - 1]++;
        }
    SERIAL
#pragma xmp loop on line[i]
    for (int i = 0; i < N; i++)
      waves[i + 2] += 1 + 2 * I;
#pragma xmp reduce_shadow (letters, a) width(/periodic/1, /periodic/1) acc
#pragma xmp reduce_shadow (waves) width(/periodic/2) async(4) acc
#pragma xmp wait_async (4)
  }
#pragma xmp loop (i, j) on plane[i][j]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++)
      CHECK(a[i][j] == 4.5 && letters[i][j] == 9);
#pragma xmp loop on line[i]
  for (int i = 0; i < N; i++)
    CHECK(waves[i] == 1 + 2 * I);
}

static void collectives(void) {
  const int me = xmpc_node_num(), nodes = xmp_num_nodes();
  int sum = me + 1, where = me, list[4] = {me, me, me, me};
  double most = me;
  DATA(sum, where, most, list[1:2]) {
    if (SEPARATE)
      most = sum = where = list[1] = STALE;
#pragma xmp reduction (+:sum) acc
#pragma xmp reduction (max:most/where/) async(1) acc
#pragma xmp bcast (list[1:2]) from p[nodes - 1] async(1) acc
#pragma xmp wait_async (1) acc
#pragma xmp bcast (sum) on p[0:1] acc
#pragma xmp barrier on p acc
    CHECK(!SEPARATE || (sum == STALE && most == STALE && where == STALE && list[1] == STALE));
  }
  CHECK(sum == nodes * (nodes + 1) / 2 && most == nodes - 1 && where == nodes - 1);
  CHECK(list[0] == me && list[1] == nodes - 1 && list[2] == nodes - 1 && list[3] == me);
}

static void barrier_waits_for_kernels(void) {
  DATA(u) {
    set_on_device(u, 0);
#pragma xmp loop on line[i]
#pragma acc parallel loop async(1)
#pragma omp target teams distribute parallel for nowait depend(out: u)
    for (int i = 0; i < N; i++)
      u[i] += 7;
#pragma xmp barrier acc
#pragma xmp reflect (u) width(/periodic/1) acc
    expect_on_device(u, 7, 1, 1);
  }
}

static void moves(void) {
  int whole[N], one = 0, seven = 7;
  DATA(u, v, c, real, whole, one, seven) {
    set_on_device(u, 100);
    set_on_device(v, 0);
#pragma xmp gmove acc
    c[:] = u[N - 1:N:-1];
#pragma xmp gmove acc async(1)
    v[0:N] = c[N - 1:N:-1];
#pragma xmp wait_async (1) acc
    expect_on_device(v, 100, 0, 0);
#pragma xmp gmove acc
    u[1:N - 1] = u[0:N - 1];
#pragma xmp gmove acc
    u[0] = 99;
    expect_on_device(u, 99, 0, 0);
#pragma xmp gmove acc
    real[:] = u[:];
#pragma xmp gmove acc
    whole[:] = real[:];
#pragma xmp gmove acc
    one = u[N - 1];
#pragma xmp gmove acc
    c[:] = u[3];
#pragma xmp gmove acc
    v[0:N / 2:2] = seven;
    CHECK(!SEPARATE || one == 0);
  }
  for (int i = 0; i < N; i++)
    CHECK(whole[i] == 99 + i && one == 99 + N - 1);
#pragma xmp loop on cycle[i]
  for (int i = 0; i < N; i++)
    CHECK(c[i] == 102);
#pragma xmp loop on line[i]
  for (int i = 0; i < N; i++)
    CHECK(real[i] == 99 + i && v[i] == (i % 2 == 0 ? 7 : 100 + i));

  DATA(u) {
    set_on_device(u, 0);
#pragma xmp gmove acc(u)
    u[:] = whole[:];
    expect_on_device(u, 99, 0, 0);
    set_on_device(u, 40);
#pragma xmp gmove acc(u)
    c[:] = u[:];
  }
#pragma xmp loop on cycle[i]
  for (int i = 0; i < N; i++)
    CHECK(c[i] == 40 + i);
}

static void one_sided_moves(void) {
  int whole[N] = {0};
  DATA(u, v) {
    set_on_device(u, 100);
    set_on_device(v, 0);
#pragma xmp barrier
#pragma xmp task on p[0]
    {
#pragma xmp gmove in acc(u)
      whole[:] = u[:];
#pragma xmp gmove out acc(v)
      v[:] = whole[:];
    }
#pragma xmp barrier
    expect_on_device(v, 100, 0, 0);
    set_on_device(v, 0);
#pragma xmp barrier
#pragma xmp task on line[N - 1]
#pragma xmp gmove in acc
    v[N - 1] = u[0];
#pragma xmp task on line[0]
#pragma xmp gmove out acc
    v[N - 3:2] = u[1];
#pragma xmp barrier
  }
#pragma xmp loop on line[i]
  for (int i = 0; i < N; i++)
    CHECK(v[i] == (i == N - 1 ? 100 : i >= N - 3 ? 101 : i));
}

static void members_and_full_shadows(void) {
  struct Model model, *same = &model;
  double copy[N];
  model.values = xmp_malloc(xmp_desc_of(model.values), N);
  DATA(same->values, model.sums[0:N]) {
#pragma xmp loop on line[i]
    KERNEL()
    for (int i = 0; i < N; i++)
      same->values[i] = i;
#pragma xmp reflect (model.values) acc
#pragma xmp loop on line[i]
    KERNEL()
    for (int i = 0; i < N; i++)
      model.sums[i] = model.values[i] + model.values[N - 1 - i];
#pragma xmp gmove acc(model.sums)
    copy[:] = model.sums[:];
  }
  for (int i = 0; i < N; i++)
    CHECK(copy[i] == N - 1);
  free(model.values);
}

int main(void) {
  widths_and_async(2);
  planned();
  swapped_pointers();
  corners_and_dimensions();
  only_owners_need_the_array();
  shadows_are_added();
  collectives();
  barrier_waits_for_kernels();
  moves();
  one_sided_moves();
  members_and_full_shadows();
  return verdict();
}
