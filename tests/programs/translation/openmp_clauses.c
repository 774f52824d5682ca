// OpenMP's clauses stay true of the translated loops: collapse, default(none), shared, omp for.
// ranks: 1 4
// flags: -fopenmp
// env: OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive
#include <stdio.h>

#define N 11
#pragma xmp nodes p[*][*]
#pragma xmp template t[N][N], c[N][N]
#pragma xmp distribute t[block][block] onto p
#pragma xmp distribute c[cyclic(2)][cyclic] onto p
int a[N][N], b[N][N];
#pragma xmp align a[j][i] with t[j][i]
#pragma xmp align b[j][i] with c[j][i]
#pragma xmp shadow a[1][1]

int main(void) {
  int i, j, sum = 0, one = 1;
#pragma omp parallel for collapse(2) default(none) shared(a, one)
#pragma xmp loop on t[j][i]
  for (j = 0; j < N; j++)
    for (i = 0; i < N; i++)
      a[j][i] = one;
#pragma xmp loop on c[j][i]
#pragma omp parallel for collapse(2) shared(b)
  for (j = 0; j < N; j++)
    for (i = 0; i < N; i++)
      b[j][i] = j * N + i;
#pragma omp parallel
  {
#pragma xmp loop on t[j][i]
#pragma omp for collapse(2)
    for (int j = 0; j < N; j++)
      for (int i = 0; i <= j; i++)
        a[j][i]++;
#pragma omp single
    {
#pragma xmp reflect(a) async(1)
    }
  }
#pragma xmp loop on t[j][i] peel_and_wait(1, -1, -1) reduction(+ : sum)
#pragma omp parallel for collapse(2) reduction(+ : sum)
  for (j = 1; j < N; j++)
    for (i = 0; i < N; i++)
      sum += a[j - 1][i];
  int wrong = sum != (N - 1) * N + (N - 1) * N / 2;
#pragma xmp loop on c[j][i]
  for (j = 0; j < N; j++) {
#pragma omp parallel for reduction(+ : wrong)
    for (i = 0; i < N; i++)
      wrong += b[j][i] != j * N + i;
  }
#pragma xmp reduction(+ : wrong)
#pragma xmp task on p[0][0]
  puts(wrong ? "FAIL" : "PASS");
  return wrong != 0;
}
