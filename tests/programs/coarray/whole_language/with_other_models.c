// Coarrays beside global arrays, the collective directives and MPI.
#include "suite.h"

#include <stdlib.h>

#define N 20

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
static double u[N], v[N], *w;
#pragma xmp align [i] with t[i] :: u, v, w
#pragma xmp shadow u[1]

static double all[N]:[*], copy[N]:[*];
static int size:[*], mail:[*], summed:[*];

static void with_global_arrays(void) {
  size = N;
  SYNC();
  w = xmp_malloc(xmp_desc_of(w), size:[right]);
#pragma xmp loop on t[i]
  for (int i = 0; i < size:[0]; i++)
    u[i] = i * i;
#pragma xmp reflect (u)
#pragma xmp loop on t[i]
  for (int i = 1; i < N - 1; i++)
    all[i]:[0] = u[i + 1] - u[i - 1];
  SYNC();

  double sum = 0;
#pragma xmp array on t[:]
  v[:] = all[:]:[0] + 1;
#pragma xmp loop on t[i] reduction(+:sum)
  for (int i = 0; i < N; i++) {
    w[i] = all[i]:[0];
    sum += v[i] - w[i];
  }
  CHECK(sum == N && all[3]:[0] == 12);
#pragma xmp array on t[:]
  copy[:]:[images - 1] = v[:];
  SYNC();
  CHECK(copy[N - 2]:[images - 1] == 4 * (N - 2) + 1);
  SYNC();

#pragma xmp task on t[0]
  {
    const double *own = &u[0];
    copy[0:3]:[0] = own[0:3];
    CHECK(copy[2] == 4);
  }

#pragma xmp gmove
  copy[:] = u[:];
  SYNC();
  CHECK(copy[N - 1]:[left] == (N - 1) * (N - 1));
#pragma xmp task on p[0]
  {
#pragma xmp gmove in
    all[0:N] = u[0:N];
    CHECK(all[N - 1] == (N - 1) * (N - 1));
  }
  SYNC();
  free(w);
}

// Under Omni a put is complete on return, so programs order it by whatever barrier is at hand.
static void with_other_barriers(void) {
  mail:[right] = 1;
#pragma xmp barrier
  CHECK(mail == 1);
  MPI_Barrier(MPI_COMM_WORLD);
  mail:[right] = 2;
  MPI_Barrier(MPI_COMM_WORLD);
  CHECK(mail == 2);
#pragma xmp reduction(+:mail)
  SYNC();
  CHECK(mail:[left] == 2 * images);
  SYNC();
  MPI_Sendrecv(&me, 1, MPI_INT, right, 0, &mail, 1, MPI_INT, left, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  SYNC();
  CHECK(mail:[right] == me);
}

// The last image cannot finish the reduction unless the others take part while they poll.
static void with_async_operations(void) {
  int sum = 1, seen = 0;
#pragma xmp reduction(+:sum) async(1)
  if (me == images - 1) {
#pragma xmp wait_async(1)
    for (int image = 0; image < images; image++)
      xmp_atomic_define(summed:[image], 1);
  }
  while (!seen)
    xmp_atomic_ref(&seen, summed);
#pragma xmp wait_async(1)
  CHECK(sum == images);
}

void with_other_models(void) {
  with_global_arrays();
  with_other_barriers();
  with_async_operations();
}
