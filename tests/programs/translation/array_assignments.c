// Sections on local and global data: overlap, scalars evaluated once, pointers, members, cyclic owners.
// ranks: 1 3
#include <stdio.h>
#include <tgmath.h>

#define N 12
#pragma xmp nodes p[*]
#pragma xmp template t[N], c[N + 2]
#pragma xmp distribute t[block] onto p
#pragma xmp distribute c[cyclic(2)] onto p
double g[N][3];
long h[N];
#pragma xmp align g[i][*] with t[i]
#pragma xmp align h[i] with c[i + 2]

static int wrong, calls;
static int next(void) { return ++calls; }
static long labs_of(long x) { return x < 0 ? -x : x; }
static void shift(int n, int v[n], const int *from) { v[1:] = from[0:n - 1]; }

static void local_data(int n) {
  int v[n], w[2][n], at[3] = {4, 0, 2};
  struct { float x, y; } points[4];
  for (int i = 0; i < n; i++)
    v[i] = i + 2;
  shift(n, v, v);
  wrong += v[0] != 2 || v[1] != 2 || v[n - 1] != n;
  v[:] += v[0];
  wrong += v[0] != 4 || v[n - 1] != n + 2;
  v[:] = v[n - 1::-1];
  wrong += v[0] != n + 2 || v[n - 1] != 4;
  w[:][:] = next();
  w[calls++][::2] = -1;
  wrong += calls != 2 || w[0][n - 1] != 1 || w[1][2] != -1 || w[1][1] != 1;
  if (n > 0)
    points[:].x = sqrt(4.0f);
  else
    wrong++;
  points[:].y = pow(points[:].x, 3) + (n > 0 ? 1 : next());
  wrong += points[3].y != 9 || calls != 2;
  w[0][0:3] = v[at[:]];
  wrong += w[0][1] != v[0];
  v[0:n - n] = 99;
  wrong += v[0] == 99;
}

int main(void) {
  local_data(6);
  long ramp[N], mine[N] = {0}, all[N];
  for (int i = 0; i < N; i++)
    ramp[i] = i;
#pragma xmp array on c[2:N]
  h[N - 1:N:-1] = 10 * ramp[:];
#pragma xmp array on c[3:4:3]
  h[1:4:3] += labs_of(h[1:4:3]);
#pragma xmp array on t(0:N - 1)
  g[:][1] = ramp[:];
#pragma xmp array on t[4]
  g[4][:] = g[4][2::-1] + 1;
#pragma xmp array on c[0:N]
  mine[:] = 1;
#pragma xmp reduction(+ : mine)
#pragma xmp gmove
  all[:] = h[:];
  for (int i = 0; i < N; i++)
    wrong += mine[i] != 1 || all[i] != 10 * (N - 1 - i) * (i % 3 == 1 ? 2 : 1);
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    wrong += g[i][1] != i + (i == 4) || g[i][0] != (i == 4);
#pragma xmp reduction(+ : wrong)
#pragma xmp task on p[0]
  puts(wrong ? "FAIL" : "PASS");
  return wrong != 0;
}
