// The OpenACC that XcalableACC programs use. Without a GPU this checks the translation.
// ranks: 4
// flags: --cc=gcc -xacc -Wall -Wextra -Werror -Wno-unknown-pragmas
#include "both_models.h"

#include <openacc.h>

#ifndef _XCALABLEACC
#error "-xacc defines this"
#endif

enum { N = 12, M = 6 };

#pragma xmp nodes p[*], q[*][2]
#pragma xmp template line[N], plane[N][M], late[:]
#pragma xmp distribute line[block] onto p
#pragma xmp distribute late[block] onto p
#pragma xmp distribute plane[block][block] onto q

float a[N][M], b[N][M], u[N], plain[N], (*rows)[M];
#pragma acc declare create(u, plain)
#pragma xmp align [i][j] with plane[i][j] :: a, b
#pragma xmp align u[i] with line[i]
#pragma xmp align rows[i][*] with late[i]
#pragma xmp shadow a[1][1]
#pragma xmp shadow u[1]
#pragma xmp shadow rows[1][0]

static void clauses(float offset) {
  float sum = 0, t = 0;
#pragma acc data pcopyin(a) pcopy(b[0:N][0:M]) if(offset > 0)
  {
#pragma acc parallel loop gang vector_length(32) firstprivate(offset) private(t) present(a) async(1)
#pragma xmp loop (i, j) on plane[i][j]
    for (int i = 0; i < N; i++)
#pragma acc loop vector private(t)
      for (int j = 0; j < M; j++) {
        t = offset + i;
        a[i][j] = t + j;
      }
#pragma acc wait(1)
#pragma xmp reflect (a) orthogonal acc
#pragma xmp loop (i, j) on plane[i][j]
#pragma acc parallel loop tile(2, 2) default(present) async
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < M - 1; j++) {
#pragma acc cache(a[i - 1:3][j - 1:3])
        b[i][j] = a[i - 1][j] + a[i + 1][j] + a[i][j - 1] + a[i][j + 1] - 4 * a[i][j] + 1;
      }
#pragma acc update host(b[1:N - 2][1:M - 2]) async
#pragma acc wait
#pragma xmp loop (i, j) on plane[i][j] reduction(+:sum)
#pragma acc kernels loop collapse(2) reduction(+:sum) present(b[0:N][0:M]) copy(sum) default(none)
    for (int i = 0; i < N; i++)
      for (int j = 0; j < M; j++)
        sum += b[i][j];
  }
  CHECK(sum == (N - 2) * (M - 2));
}

#pragma acc routine seq
static void set(int i, float value) { u[i] = value; }

static void declared(void) {
  float local[N];
#pragma xmp align local[i] with line[i]
#pragma acc declare create(local)
#pragma acc parallel present(u, local)
  {
#pragma xmp loop on line[i]
#pragma acc loop gang
    for (int i = 0; i < N; i++)
      set(i, local[i] = i);
  }
#pragma xmp reflect (u) acc
#pragma acc update self(u, plain) if_present
#pragma xmp loop on line[i]
  for (int i = 1; i < N; i++)
    CHECK(u[i - 1] == i - 1);
}

static void pointers_and_addresses(int n) {
#pragma xmp template_fix late[n]
  rows = xmp_malloc(xmp_desc_of(rows), n, M);
#pragma acc enter data create(rows)
  void *copy = acc_deviceptr(rows);
#pragma acc host_data use_device(rows, u)
  {
    CHECK(rows == copy);
#pragma acc data deviceptr(rows)
#pragma xmp loop on late[i]
#pragma acc parallel loop collapse(2) deviceptr(u)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < M; j++)
        rows[i][j] = i * j;
  }
#pragma xmp reflect_init (rows) acc
#pragma xmp reflect_do (rows) acc
#pragma acc exit data copyout(rows) finalize
#pragma xmp loop on late[i]
  for (int i = 1; i < n; i++)
    CHECK(rows[i - 1][M - 1] == (i - 1) * (M - 1));
  free(rows);
}

int main(void) {
  const acc_device_t type = acc_get_device_type();
  acc_set_device_num(xmpc_node_num() % acc_get_num_devices(type), type);
  clauses(2);
  declared();
  pointers_and_addresses(9);
  acc_shutdown(type);
  return verdict();
}
