/* Loops, tasks, a halo and a gmove at indices beyond 2^32. */
#include "verdict.h"

#define N 5000000000L
#define STEP 1000003
#define M 1000
#pragma xmp nodes p[*]
#pragma xmp template blocks[N], cycles[N], tiles[N]
#pragma xmp distribute blocks[block] onto p
#pragma xmp distribute cycles[cyclic] onto p
#pragma xmp distribute tiles[cyclic(7)] onto p
long middle[M], last[M];
#pragma xmp align middle[i] with blocks[i + N / 2 - M / 2]
#pragma xmp shadow middle[1]
#pragma xmp align last[i] with tiles[i + N - M]

int main(void) {
  long expected = 0, up = 0, down = 0, wrong = 0, owners = 0;
  for (long i = 0; i < N; i += STEP)
    expected += i;
#pragma xmp loop on blocks[i] reduction(+ : up)
  for (long i = 0; i < N; i += STEP)
    up += i;
#pragma xmp loop on cycles[i] reduction(+ : down)
  for (long i = (N - 1) / STEP * STEP; i >= 0; i -= STEP)
    down += i;
#pragma xmp task on tiles[N - 1]
  owners++;
#pragma xmp reduction(+ : owners)

#pragma xmp loop on tiles[i]
  for (long i = N - M; i < N; i++)
    last[i - (N - M)] = i;
#pragma xmp gmove
  middle[:] = last[:];
#pragma xmp reflect(middle)
#pragma xmp loop on blocks[i + N / 2 - M / 2]
  for (int i = 1; i < M - 1; i++)
    wrong += middle[i - 1] + middle[i + 1] != 2 * (N - M + i);
  return verdict(wrong + (up != expected) + (down != expected) + (owners != 1));
}
