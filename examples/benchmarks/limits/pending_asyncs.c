/* A reflect and a reduction pend under each of the ids -500 to 499 at once. Odd nodes wait for them
 * in the order of their start, and even nodes in the opposite one. */
#include "verdict.h"

#define N 64
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p

enum { firstId = -500, endId = 500 };

static void waitForAll(void) {
  for (int id = firstId; id < endId; id++) {
#pragma xmp wait_async(xmpc_node_num() % 2 ? id : firstId + endId - 1 - id)
  }
}

static long startFrom(int id) {
  if (id == endId) {
    waitForAll();
    return 0;
  }
  long a[N], sum = id;
#pragma xmp align a[i] with t[i]
#pragma xmp shadow a[1]
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    a[i] = id * N + i;
#pragma xmp reflect(a) async(id)
#pragma xmp reduction(+ : sum) async(id)
  long wrong = startFrom(id + 1);
#pragma xmp loop on t[i]
  for (int i = 1; i < N - 1; i++)
    wrong += a[i - 1] + a[i + 1] != 2 * a[i];
  return wrong + (sum != id * xmp_num_nodes());
}

int main(void) { return verdict(startFrom(firstId)); }
