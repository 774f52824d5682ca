// Each way to write a term, with sums that lose their small terms in any other arithmetic.
// ranks: 1 3
// flags: -fxmp-sums=exact -fopenmp -O2 -latomic
// env: OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive
#include <assert.h>
#include <complex.h>
#include <math.h>
#include <stdio.h>

enum { N = 4000 };
#pragma xmp nodes p[*]
#pragma xmp template t[N], c[N]
#pragma xmp distribute t[block] onto p
#pragma xmp distribute c[cyclic(3)] onto p
static double big[N];
#pragma xmp align big[i] with t[i]

static double global;

// They cancel over the whole range.
static double large(int i) { return i < N / 2 ? 0x1p90 * (i + 1) : -0x1p90 * (N - i); }

static void statements(void) {
  double chain = 1, turned = 0, count = 0x1p53, most = 0;
  float single = 0.5F;
  double complex z = I;
  float complex w = 0;
  int calls = 0;
#pragma xmp loop on t[i] reduction(+ : chain, count, single, z, w, global, calls) reduction(- : turned) reduction(max : most)
  for (int i = 0; i < N; i++) {
    chain = chain + big[i] - 0.25 + 1;
    turned = big[i] + (turned - 1), count++;
    single += (float)big[i];
    single = (float)(single + (double)(calls++, 1));
    z += big[i] + I;
    z -= 2;
    w = w + (float)big[i] * I + I;
    if (i % 2)
      global -= 1;
    else
      global += large(i) + large(i + 1);
    most = fmax(most, i);
  }
  assert(chain == 1 + 0.75 * N && turned == -N && count == 0x1p53 + N && single == N + 0.5F);
  assert(z == -2 * N + (N + 1) * I && w == N * I && global == -N / 2);
  assert(most == N - 1 && calls == N);
}

static void elements(double *pointed) {
  double bins[2][3] = {{0, 0, 7}};
  double complex waves[2] = {0};
#pragma xmp loop on c[i] reduction(+ : bins, waves, pointed[1 : 2])
#pragma omp parallel for reduction(+ : bins, waves, pointed[1 : 2])
  for (int i = 0; i < N; i++) {
    const int twin = i < N / 2 ? i : N - 1 - i;
    bins[1][twin % 2] = bins[1][twin % 2] + large(i) + 1;
    waves[twin % 2] += large(i) + I;
    pointed[1 + twin % 2] += large(i);
  }
  assert(bins[0][2] == 7 && bins[1][0] == N / 2 && bins[1][1] == N / 2 && bins[1][2] == 0);
  assert(waves[0] == N / 2 * I && waves[1] == N / 2 * I);
  assert(pointed[0] == 1 && pointed[1] == 2 && pointed[2] == 3);
}

static void threads(void) {
  double lanes = 0, inner = 0, atomic = 0;
  double complex z = 0;
#pragma omp parallel for simd reduction(+ : lanes, z)
#pragma xmp loop on t[i] reduction(+ : lanes, z)
  for (int i = 0; i < N; i++)
    lanes = lanes + big[i] + 1, z = z + big[i] + I;
#pragma xmp loop on t[i] reduction(+ : inner)
  for (int i = 0; i < N; i += N / 2 - 1) {
#pragma omp parallel
#pragma omp for reduction(+ : inner)
    for (int j = 0; j < N; j++)
      inner = inner + large(j) + 1;
  }
#pragma xmp loop on t[i] reduction(+ : atomic)
#pragma omp parallel for default(none) shared(atomic, big)
  for (int i = 0; i < N; i++) {
#pragma omp atomic
    atomic += big[i];
  }
  assert(lanes == N && z == N * I && inner == 3 * N && atomic == 0);
}

static double sum_with_ends(double start, double first, double last) {
#pragma xmp loop on t[i] reduction(+ : start)
#pragma omp parallel for reduction(+ : start)
  for (int i = 0; i < N; i++)
    start += i == 0 ? first : i == N - 1 ? last : -0.0;
  return start;
}

int main(void) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    big[i] = large(i);
  statements();
  elements((double[]){1, 2, 3});
  threads();
  assert(sum_with_ends(1, 2, -(double)INFINITY) == -(double)INFINITY);
  assert(isnan(sum_with_ends(1, (double)INFINITY, -(double)INFINITY)));
  assert(isnan(sum_with_ends((double)NAN, 1, 2)));
  assert(sum_with_ends(0x1p1023, 0x1p1023, -0x1p1023) == 0x1p1023);
  assert(signbit(sum_with_ends(-0.0, -0.0, -0.0)) && !signbit(sum_with_ends(-0.0, 1, -1)));
  puts("PASS");
  return 0;
}
