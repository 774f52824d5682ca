// Under -fopenmp-simd, collapsed loops stay perfectly nested, and `parallel` means nothing.
// ranks: 1 4
// flags: -O2 -fopenmp-simd -Wall -Wextra -Werror
#include <stdio.h>

#define N 10
#pragma xmp nodes p[*][*]
#pragma xmp template t[N][N], c[N][N]
#pragma xmp distribute t[block][block] onto p
#pragma xmp distribute c[cyclic][cyclic] onto p
int u[N][N];
#pragma xmp align u[j][i] with t[j][i]

int main(void) {
  int sum = 0, i, j;
#pragma xmp loop on t[j][i]
#pragma omp parallel for simd collapse(2)
  for (j = 0; j < N; j++)
    for (i = 0; i != N; i++)
      u[j][i] = j;
#pragma xmp loop on t[j][i] reduction(+ : sum)
#pragma omp for simd collapse(2) reduction(+ : sum)
  for (j = 0; j < N; j++)
    for (i = 0; i < N; i++)
      sum += u[j][i];
#pragma xmp loop on c[j][i] reduction(+ : sum)
#pragma omp simd collapse(2) reduction(+ : sum)
  for (j = 0; j < N; j++)
    for (i = 0; i < N; i++)
      sum += i;
  puts(sum == 900 ? "PASS" : "FAIL");
  return sum != 900;
}
