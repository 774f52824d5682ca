// A program that counts in size_t is free of warnings, and so is its translation. The tests of the
// driver compile it in other modes too.
// flags: -O2 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wcast-qual -Wcast-align -Wundef -Werror
#include <stdio.h>
#include <stdlib.h>
#include <xmp.h>

#define N ((size_t)12)
#pragma xmp nodes p[*]
#pragma xmp template t[N], c[N], s[N][N], later[:]
#pragma xmp distribute t[block] onto p
#pragma xmp distribute c[cyclic(sizeof(short))] onto p
#pragma xmp distribute s[block][*] onto p
#pragma xmp distribute later[block] onto p

static float u[N], v[N], w[N], a[N][N], b[N][N], *heap;
#pragma xmp align[i] with t[i] ::u, v
#pragma xmp align w[i] with c[i]
#pragma xmp align[j][i] with s[j][i] ::a, b
#pragma xmp align heap[i] with later[i]
#pragma xmp shadow u[sizeof(char)]
#pragma xmp shadow a[1][0]
static short mail[4] : [*];

static float sum_of(size_t n, const float x[N]) {
#pragma xmp align x[i] with t[i]
  float sum = 0;
#pragma xmp loop on t[i] reduction(+ : sum)
  for (size_t i = 0; i < n; i++)
    sum += x[i];
  return sum;
}

int main(int argc, char **argv) {
  const size_t one = (size_t)argc, n = N * one, me = (size_t)xmpc_node_num();
  size_t i, j, where = 0;
  unsigned char hits = 0;
  float local[N], most = 0;
  (void)argv;

#pragma xmp template_fix later[n]
  heap = xmp_malloc(xmp_desc_of(heap), n);
#pragma xmp loop on later[i]
  for (i = 0; i < n; i += one)
    heap[i] = 1;
#pragma xmp loop on t[i]
  for (i = 0; i <= n - 1; i++)
    u[i] = (float)i;
#pragma xmp reflect(u) width(one) async(one)
#pragma xmp loop on t[i] peel_and_wait(one, -1)
  for (i = 1; i < n - 1; i++)
    v[i] = u[i - 1] + u[i + 1];
#pragma xmp loop on c[i + one] reduction(+ : hits)
  for (i = 0; i < n - 1; i += 3) {
    w[i + one] = 1;
    hits++;
  }
#pragma xmp loop on s[j][i]
  for (j = 0; j < n; j++)
    for (i = j; i < n; i++)
      a[j][i] = 1;
#pragma xmp reflect(a)
#pragma xmp loop on s[j][i] margin(1, 0)
  for (j = 1; j < n - 1; j++)
    for (i = 0; i < n; i++)
      a[j][i] = 2;
  for (size_t step = 0; step < 2; step++) {
#pragma xmp reflect(a)
#pragma xmp loop on s[y][x]
    for (size_t y = 1; y < n - 1; y++)
      for (size_t x = 0; x < n; x++)
        b[y][x] = a[y - 1][x] + a[y + 1][x];
#pragma xmp loop on s[y][x]
    for (size_t y = 1; y < n - 1; y++)
      for (size_t x = 0; x < n; x++)
        a[y][x] = b[y][x];
  }
#pragma xmp loop on t[i] reduction(firstmax : most / where /)
  for (i = 0; i < n; i++)
    if (u[i] > most) {
      most = u[i];
      where = i;
    }
#pragma xmp loop on t[2 * i]
  for (i = 0; i < n / 2; i++)
    u[2 * i] += 1;
#pragma xmp array on t[one : one]
  v[one:one] += 1;
#pragma xmp array on s[one][0 : n]
  b[one][0:n] = 0;
#pragma xmp gmove
  local[0:n] = v[0:n];
  local[0:one] = local[one:one];
#pragma xmp bcast(local[0 : n]) from p[one - 1]
#pragma xmp task on p[one - 1]
  mail[one] : [me] = 3;
  mail[0:one] : [me] = mail[one:one];
  xmp_sync_all(NULL);
  free(heap);

  const int is_right = (int)sum_of(n, v) == 111 && (int)local[0] == 3 && hits == 4 && j == n - 1 &&
                       i == n / 2 && where == n - 1;
  puts(is_right ? "PASS" : "FAIL");
  return !is_right;
}
