// Each transformational procedure once, on operands whose mappings differ.
// ranks: 1 3
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <xmp.h>

#define N 7

#pragma xmp nodes p[*]
#pragma xmp template blocks[N * N]
#pragma xmp template cycles[N * N]
#pragma xmp distribute blocks[block] onto p
#pragma xmp distribute cycles[cyclic(2)] onto p

static int wrong;

static void multiply_by_transpose(void) {
  double complex a[N][N + 2], b[N + 2][N], x[N][N];
#pragma xmp align a[i][*] with cycles[i]
#pragma xmp align b[i][*] with blocks[i]
#pragma xmp align x[*][j] with cycles[j]
#pragma xmp shadow b[1][1]
#pragma xmp loop on cycles[i]
  for (int i = 0; i < N; i++)
    for (int k = 0; k < N + 2; k++)
      a[i][k] = i + k * I;
  xmp_transpose(xmp_desc_of(b), xmp_desc_of(a), 0);
  xmp_matmul(xmp_desc_of(x), xmp_desc_of(a), xmp_desc_of(b));
#pragma xmp loop on cycles[j]
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++) {
      double complex sum = 0;
      for (int k = 0; k < N + 2; k++)
        sum += (i + k * I) * (j + k * I);
      wrong += x[i][j] != sum;
    }
}

static void permute_and_sort(void) {
  float values[N * N], shuffled[N * N], restored[N * N];
  short places[N * N];
#pragma xmp align [i] with blocks[i] :: values, restored
#pragma xmp align [i] with cycles[i] :: shuffled, places
#pragma xmp loop on blocks[i]
  for (int i = 0; i < N * N; i++)
    values[i] = i == N * N - 1 ? NAN : (float)i;
#pragma xmp loop on cycles[i]
  for (int i = 0; i < N * N; i++)
    places[i] = (short)(i * 10 % (N * N));

  xmp_gather(xmp_desc_of(shuffled), xmp_desc_of(values), xmp_desc_of(places));
  xmp_scatter(xmp_desc_of(restored), xmp_desc_of(shuffled), xmp_desc_of(places));
  xmp_sort_down(xmp_desc_of(shuffled), xmp_desc_of(values));
#pragma xmp loop on blocks[i]
  for (int i = 0; i < N * N; i++) {
    wrong += i == N * N - 1 ? !isnan(restored[i]) : restored[i] != (float)i;
    wrong += i == 0 ? !isnan(values[i]) : values[i] != (float)(N * N - 1 - i);
  }
}

static void pack_the_diagonal(void) {
  long a[N][N], diagonal[N];
  _Bool mask[N][N];
#pragma xmp align [*][j] with cycles[j] :: a, mask
#pragma xmp align diagonal[i] with blocks[i]
#pragma xmp loop on cycles[j]
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      a[i][j] = 10 * i + j, mask[i][j] = i == j;
  xmp_pack(xmp_desc_of(diagonal), xmp_desc_of(a), xmp_desc_of(mask));
#pragma xmp loop on blocks[i]
  for (int i = 0; i < N; i++)
    diagonal[i] = -diagonal[i];
  xmp_unpack(xmp_desc_of(a), xmp_desc_of(diagonal), xmp_desc_of(mask));
#pragma xmp loop on cycles[j]
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      wrong += a[i][j] != (i == j ? -11 * i : 10 * i + j);
}

int main(void) {
  multiply_by_transpose();
  permute_and_sort();
  pack_the_diagonal();
#pragma xmp reduction(+ : wrong)
#pragma xmp task on p[0]
  puts(wrong == 0 ? "PASS" : "FAIL");
  return wrong != 0;
}
