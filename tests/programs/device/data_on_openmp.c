// Global arrays in OpenMP's data clauses. The device has copies of its own, so each transfer shows.
// ranks: 2 6
// flags: --cc=clang-19 -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu -Wall -Wextra -Werror -Wno-unknown-pragmas -Wno-source-uses-openacc
// env: OMP_TARGET_OFFLOAD=MANDATORY OMP_NUM_THREADS=2
#include "both_models.h"

#include <omp.h>

enum { N = 10, M = 8, HOST = 1, DEVICE = 2 };
#define INTERIOR a[1:N - 2][1:M - 2]

#pragma xmp nodes p[*], q[*][2]
#pragma xmp template line[N], cycle[N], plane[N][M]
#pragma xmp distribute line[block] onto p
#pragma xmp distribute cycle[cyclic] onto p
#pragma xmp distribute plane[block][block] onto q

int a[N][M], u[N], c[N], listed[N];
#pragma omp declare target
int enclosed[N];
#pragma omp end declare target
#pragma omp declare target (listed)
#pragma xmp align a[i][j] with plane[i][j]
#pragma xmp align [i] with line[i] :: u, listed, enclosed
#pragma xmp align c[i] with cycle[i]
#pragma xmp shadow a[1][1]
#pragma xmp shadow [1] :: u, listed, enclosed

static void fill_host(void) {
#pragma xmp loop (i, j) on plane[i][j] expand(/unbound/1, /unbound/1)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++)
      a[i][j] = HOST;
}

static void fill_device(void) {
#pragma xmp loop (i, j) on plane[i][j] expand(/unbound/1, /unbound/1)
#pragma omp target teams distribute parallel for collapse(2)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++)
      a[i][j] = DEVICE;
}

/// On the host, the owned cells of that box hold `inside`, and all others `outside`.
static void expect(int top, int rows, int left, int columns, int inside, int outside) {
#pragma xmp loop (i, j) on plane[i][j]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++)
      CHECK(a[i][j] == (i >= top && i < top + rows && j >= left && j < left + columns ? inside : outside));
#pragma xmp loop (i, j) on plane[i][j] margin(/unbound/1, /unbound/1)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++)
      CHECK(a[i][j] == outside);
}

static int is_present(const void *array) {
  return omp_target_is_present(array, omp_get_default_device());
}

static void updates(int top) {
#pragma omp target data map(alloc: a)
  {
    fill_device();
    fill_host();
#pragma omp target update from(a[top:5][3:4]) if(top < 0)
    expect(0, 0, 0, 0, DEVICE, HOST);
#pragma omp target update from(a[top:top > 0 ? 5 : 0][3:4]) device(omp_get_default_device())
    expect(top, 5, 3, 4, DEVICE, HOST);
    fill_host();
#pragma omp target update from(a[top]) nowait
#pragma omp taskwait
    expect(top, 1, 0, M, DEVICE, HOST);
    fill_host();
#pragma omp target update to(a[:][5:])
#pragma omp target update from(a)
    expect(0, N, 5, M, HOST, DEVICE);
  }
  fill_host();
#pragma omp target update from(INTERIOR)
  expect(0, 0, 0, 0, DEVICE, HOST);
}

static void structured_sections(void) {
  fill_host();
#pragma omp target data map(from: INTERIOR)
  {
    fill_device();
#pragma omp target data map(tofrom: a[2:2][2:2])
    expect(0, 0, 0, 0, DEVICE, HOST);
    fill_host();
  }
  expect(1, N - 2, 1, M - 2, DEVICE, HOST);
  CHECK(!is_present(a));

  fill_host();
#pragma xmp loop (i, j) on plane[i][j]
#pragma omp target teams distribute parallel for collapse(2) map(to: a[0:N][0:M]) map(from: INTERIOR)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++)
      a[i][j] += DEVICE - HOST;
  expect(1, N - 2, 1, M - 2, DEVICE, HOST);

#pragma omp target data map(alloc: a)
  {
    fill_device();
    fill_host();
#pragma omp target data map(tofrom: INTERIOR)
    {}
    expect(0, 0, 0, 0, DEVICE, HOST);
#pragma omp target data map(always, from: INTERIOR)
    {}
    expect(1, N - 2, 1, M - 2, DEVICE, HOST);
  }
}

static void unstructured_sections(void) {
  fill_host();
#pragma omp target enter data map(to: a[0:3])
#pragma omp target enter data map(to: a[3:N - 3])
#pragma omp target enter data map(to: a[3:N - 3])
#pragma xmp loop (i, j) on plane[i][j]
#pragma omp target teams distribute parallel for
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++)
      a[i][j] += DEVICE - HOST;
#pragma omp target exit data map(from: a[3:N - 3])
  expect(0, 0, 0, 0, DEVICE, HOST);
#pragma omp target exit data map(from: a[0:3])
  expect(0, 3, 0, M, DEVICE, HOST);
#pragma omp target exit data map(from: a[3:N - 3])
  expect(0, N, 0, M, DEVICE, HOST);
  CHECK(!is_present(a));

#pragma omp target enter data map(alloc: a)
#pragma omp target enter data map(alloc: a)
  fill_device();
  fill_host();
#pragma omp target exit data map(from: INTERIOR)
  expect(0, 0, 0, 0, DEVICE, HOST);
#pragma omp target exit data map(from: INTERIOR)
  expect(1, N - 2, 1, M - 2, DEVICE, HOST);
#pragma omp target enter data map(to: INTERIOR)
#pragma omp target enter data map(to: INTERIOR)
#pragma omp target exit data map(delete: INTERIOR)
  CHECK(!is_present(a));
}

/// Some nodes own nothing of the later section, which must not hold on to the earlier one.
static void sections_leave_on_their_own(void) {
  fill_host();
#pragma omp target enter data map(to: a[1:N - 1][1:M - 1])
#pragma omp target enter data map(to: a[0:1][0:1])
  fill_device();
#pragma omp target exit data map(from: a[1:N - 1][1:M - 1])
  expect(1, N - 1, 1, M - 1, DEVICE, HOST);
#pragma omp target exit data map(release: a[0:1][0:1])
  CHECK(!is_present(a));
}

static void one_reference_for_each_directive(void) {
  fill_host();
#pragma omp target enter data map(to: a)
#pragma omp target enter data map(to: a[0:2], a[2:4])
#pragma omp target exit data map(release: a)
  fill_device();
#pragma omp target exit data map(from: a[0:2], a[2:4])
  expect(0, 6, 0, M, DEVICE, HOST);
  CHECK(!is_present(a));
}

static void sections_end_with_their_copy(void) {
#pragma omp target enter data map(to: a[0:1])
#pragma omp target exit data map(delete: a)
#pragma omp target data map(alloc: a)
  {
    fill_device();
    fill_host();
#pragma omp target data map(tofrom: INTERIOR)
    {}
#pragma omp target update from(a[:][:])
    expect(0, N, 0, M, DEVICE, HOST);
  }
#pragma omp target data map(from: INTERIOR)
  {
    fill_device();
    fill_host();
#pragma omp target exit data map(delete: a)
  }
  expect(0, 0, 0, 0, DEVICE, HOST);
}

/// gcc 12 lacks the modifier `present`.
static void nodes_without_a_part(void) {
#ifdef __clang__
  int one[1];
#pragma xmp align one[i] with line[i]
#pragma omp target data map(alloc: one)
  {
#pragma xmp loop on line[i]
#pragma omp target teams distribute map(present, alloc: one)
    for (int i = 0; i < 1; i++)
      one[i] = 3;
#pragma xmp loop on line[i]
#pragma omp target teams distribute defaultmap(present: aggregate)
    for (int i = 0; i < 1; i++)
      one[i]++;
#pragma omp target update from(present: one) if(target update: N > 1 ? 1 : 0)
  }
#pragma xmp task on line[0]
  CHECK(one[0] == 4);
#endif
}

/// Without `teams`, which under `nowait` hangs Clang 19's host device.
static void a_reduction_waits_for_its_kernel(void) {
  int sum = 0;
#pragma xmp loop on line[i] reduction(+:sum)
#pragma omp target map(tofrom: sum) nowait
  for (int i = 0; i < N; i++)
    sum += i;
#pragma omp taskwait
  CHECK(sum == N * (N - 1) / 2);
}

static void a_section_has_room_for_the_shadow(void) {
#pragma xmp loop on line[i]
  for (int i = 0; i < N; i++)
    u[i] = i;
#pragma xmp loop on cycle[i]
  for (int i = 0; i < N; i++)
    c[i] = HOST;
  int wrong = 0;
#pragma omp target data map(to: u[0:N]) map(from: c[2:5])
  {
#pragma xmp reflect (u) acc
#pragma xmp loop on line[i]
#pragma omp target teams distribute parallel for reduction(+:wrong) default(none) shared(u)
    for (int i = 1; i < N - 1; i++)
      wrong += u[i - 1] + u[i + 1] != 2 * i;
#pragma xmp loop on cycle[i]
#pragma omp target teams loop
    for (int i = 0; i < N; i++)
      c[i] = DEVICE;
  }
  CHECK(wrong == 0);
#pragma xmp loop on cycle[i]
  for (int i = 0; i < N; i++)
    CHECK(c[i] == (i >= 2 && i < 7 ? DEVICE : HOST));
}

#pragma omp declare target
static int in_listed(int i) { return listed[i]; }
#pragma omp end declare target
static int before(int i) { return in_listed(i - 1) + enclosed[i - 1]; }

static void declared_arrays(void) {
#pragma xmp loop on line[i]
#pragma omp target simd
  for (int i = 0; i < N; i++)
    listed[i] = enclosed[i] = i + 1;
#pragma xmp reflect (listed, enclosed) acc
  int wrong = 0;
#pragma xmp loop on line[i]
#pragma omp target teams distribute parallel for reduction(+:wrong)
  for (int i = 1; i < N; i++)
    wrong += before(i) != 2 * i;
  CHECK(wrong == 0);
#pragma xmp loop on line[i]
  for (int i = 0; i < N; i++)
    CHECK(before(i + 1) == 0);
#pragma omp target update from(listed, enclosed)
#pragma xmp loop on line[i]
  for (int i = 1; i < N; i++)
    CHECK(listed[i - 1] == i && enclosed[i - 1] == i);
}

static void device_addresses(void) {
  const int *host = &u[0];
#pragma omp target data map(tofrom: u) use_device_addr(u)
  {
    const int value = 77;
#pragma xmp loop on line[i]
    for (int i = 0; i < N; i++) {
      CHECK(&u[i] != host + i);
      omp_target_memcpy(&u[i], &value, sizeof value, 0, 0, omp_get_default_device(),
                        omp_get_initial_device());
    }
#pragma xmp loop on line[i]
#pragma omp target teams distribute parallel for has_device_addr(u)
    for (int i = 0; i < N; i++)
      u[i] += i + 1;
#pragma xmp loop on line[i]
#pragma omp target teams distribute
    for (int i = 0; i < N; i++)
      u[i]--;
  }
#pragma xmp loop on line[i]
  for (int i = 0; i < N; i++)
    CHECK(u[i] == 77 + i);
}

static void host_directives_and_jumps(void) {
  int turns = 0;
#pragma omp target data map(tofrom: u)
  {
  again:
#pragma xmp task on p[0]
    turns++;
#pragma xmp bcast (turns)
#pragma xmp loop on line[i]
#pragma omp target teams distribute parallel for if(turns > 0)
    for (int i = 0; i < N; i++)
      u[i] = turns;
    if (turns < 3)
      goto again;
  }
#pragma xmp loop on line[i]
#pragma omp target teams distribute parallel for defaultmap(to: aggregate)
  for (int i = 0; i < N; i++)
    u[i] = 0;
#pragma xmp loop on line[i]
  for (int i = 0; i < N; i++)
    CHECK(u[i] == 3);
}

int main(void) {
  updates(3);
  structured_sections();
  unstructured_sections();
  sections_leave_on_their_own();
  one_reference_for_each_directive();
  sections_end_with_their_copy();
  nodes_without_a_part();
  a_reduction_waits_for_its_kernel();
  a_section_has_room_for_the_shadow();
  declared_arrays();
  device_addresses();
  host_directives_and_jumps();
  return verdict();
}
