// Arrays on parts of the node array: `in` and `out` between tasks, and one replica for each slice.
// ranks: 4
#include <stdio.h>
#include <xmp.h>

#define N 10

#pragma xmp nodes p[2][2]
#pragma xmp nodes top[2] = p[0][:]
#pragma xmp nodes bottom[2] = p[1][:]
#pragma xmp nodes column[*] = p[:][*]
#pragma xmp template upper[N]
#pragma xmp template lower[N]
#pragma xmp template sliced[N]
#pragma xmp distribute upper[block] onto top
#pragma xmp distribute lower[cyclic] onto bottom
#pragma xmp distribute sliced[block] onto column

int a[N], c[N], *b;
#pragma xmp align a[i] with upper[i]
#pragma xmp align b[i] with lower[i]
#pragma xmp align c[i] with sliced[i]

static int wrong;

static void fetch_into_parameter(int *target) {
#pragma xmp align target[i] with lower[i]
#pragma xmp gmove in
  target[0:N] = a[N - 1:N:-1];
}

int main(void) {
  b = xmp_malloc(xmp_desc_of(b), N);
#pragma xmp loop on upper[i]
  for (int i = 0; i < N; i++)
    a[i] = i * i;
#pragma xmp barrier
#pragma xmp task on bottom
  fetch_into_parameter(b);
#pragma xmp loop on lower[i]
  for (int i = 0; i < N; i++)
    wrong += b[i] != (N - 1 - i) * (N - 1 - i);

#pragma xmp barrier
#pragma xmp task on top
  {
#pragma xmp gmove out async(1)
    b[0:N / 2:2] = a[0:N / 2];
#pragma xmp wait_async(1)
  }
#pragma xmp barrier

#pragma xmp gmove
  c[:] = b[0:N];
#pragma xmp loop on sliced[i]
  for (int i = 0; i < N; i++)
    wrong += c[i] != (i % 2 == 0 ? i * i / 4 : (N - 1 - i) * (N - 1 - i));

  // Each column of nodes reads its own replica.
  const int side = xmpc_node_num() % 2;
#pragma xmp loop on sliced[i]
  for (int i = 0; i < N; i++)
    c[i] = 100 * side + i;
#pragma xmp task on p[:][*]
  {
    int last;
#pragma xmp gmove
    last = c[N - 1];
    wrong += last != 100 * side + N - 1;
  }

#pragma xmp reduction(+ : wrong)
#pragma xmp task on p[0][0]
  puts(wrong == 0 ? "PASS" : "FAIL");
  return wrong != 0;
}
