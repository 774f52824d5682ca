// Every loop shape over every distribution runs each serial iteration once, on its owner and in order.
// ranks: 1 3 4
// flags: -Werror=shadow
#include <stdio.h>
#include <stddef.h>
#include <xmp.h>

#define N 23
#pragma xmp nodes p[*]
#pragma xmp template blocks[-3:N + 6], cards[-3:N + 6], hands(-3:N + 2)
#pragma xmp distribute blocks[block] onto p
#pragma xmp distribute cards[cyclic] onto p
#pragma xmp distribute hands(cyclic(3)) onto p

static int wrong;

#define PRAGMA(text) _Pragma(#text)
#define TRY(t,  offset, type, start, condition, increment)                                         \
  {                                                                                                \
    int hits[N] = {0}, turn[N] = {0}, turns = 0, latest = 0;                                       \
    type i, after;                                                                                 \
    for (i = start; condition; increment)                                                          \
      turn[i] = ++turns;                                                                           \
    after = i;                                                                                     \
    PRAGMA(xmp loop on  t[i + offset] reduction(+ : hits))                                         \
    for (i = start; condition; increment) {                                                        \
      int is_mine = 0;                                                                             \
      PRAGMA(xmp task on  t[i + offset] nocomm)                                                    \
      is_mine = 1;                                                                                 \
      wrong += !is_mine || turn[i] <= latest;                                                      \
      latest = turn[i];                                                                            \
      hits[i]++;                                                                                   \
    }                                                                                              \
    wrong += i != after;                                                                           \
    for (int k = 0; k < N; k++)                                                                    \
      wrong += hits[k] != (turn[k] != 0);                                                          \
  }
#define TRY_ALL(t)                                                                                 \
  for (int s = 1; s < 9; s++)                                                                      \
    for (int first = 0; first < 4; first++) {                                                      \
      TRY(t, (first - 2), int, first, i < N, i += s)                                               \
      TRY(t, 3, long, N - 1 - first, i >= 0, i = i - s)                                            \
    }                                                                                              \
  TRY(t, 0, size_t, N - 1, i > 0, --i)                                                             \
  TRY(t, -3, short, 2, N - 2 >= i, i = 4 + i)                                                      \
  TRY(t, 0, unsigned char, 1, i < N / 2.0, i++)                                                    \
  TRY(t, 0, int, 9, i < 5, i++)

static void last_values(void) {
#pragma xmp template small[2][5]
#pragma xmp distribute small[block][*] onto p
  int i = -1, j = -1, k = -1, sum = 0;
#pragma xmp loop on small[i][j] reduction(+ : sum)
  for (i = 0; i < 2; i++)
    for (j = 0; j < 5; j += 2)
      for (k = 3; k > 0; k--)
        sum++;
  wrong += i != 2 || j != 6 || k != 0 || sum != 18;

  int stopped = 0;
#pragma xmp loop on blocks[i]
  for (i = 0; i < N; i++)
    if (i == 5)
      break;
#pragma xmp task on blocks[5]
  stopped = 1;
  wrong += i != (stopped ? 5 : N);
}

static int columns, visits;
static void visit(void) { visits++; }

#define SAME_AS_SERIAL(nest)                                                                       \
  {                                                                                                \
    int i = -1, j = -1, k = -1;                                                                    \
    nest;                                                                                          \
    const int serial[] = {i, j, k};                                                                \
    i = j = k = -1;                                                                                \
    PRAGMA(xmp loop on blocks[i])                                                                  \
    nest;                                                                                          \
    wrong += i != serial[0] || j != serial[1] || k != serial[2];                                   \
  }

static void last_values_of_inner_loops(void) {
  int layers;
  sscanf("4 6", "%d %d", &layers, &columns);
  SAME_AS_SERIAL(for (i = 0; i < 2; i++) for (j = 0; j < columns; j++) visit())
  SAME_AS_SERIAL(for (i = 0; i < layers; i++) for (j = 0; j < layers; j++) visit())
  SAME_AS_SERIAL(for (i = 0; i < N; i++) for (j = 0; j <= i; j++) visit())
  SAME_AS_SERIAL(for (i = 0; i < 9; i++) for (j = i + 1; j < 7; j++) for (k = j; k > i; k--) visit())
  SAME_AS_SERIAL(for (i = 0; i < 2; i++) for (j = 0; j < 5; j++) { if (j == 2) continue; visit(); })
  SAME_AS_SERIAL(for (i = 0; i < 2; i++) { j = 9; for (j = 0; j < 5; j++) visit(); })
}

// Where the serial value is not known, the node that ran the last iteration has it, and others live.
#define OWNER_HAS(value, body)                                                                     \
  {                                                                                                \
    int j = -1, limit = 0, *alias = &limit;                                                        \
    PRAGMA(xmp loop on blocks[i])                                                                  \
    for (int i = 0; i < 2; i++) body                                                               \
    PRAGMA(xmp task on blocks[1])                                                                  \
    wrong += j != value || alias != &limit;                                                        \
  }

static void unknown_last_values(void) {
  int owns = 0;
#pragma xmp task on blocks[1]
  owns = 1;
  const int lengths[] = {7, 3};
  OWNER_HAS(3, { for (j = 0; j < 5; j++) visit(); for (j = 0; j < lengths[i]; j++) visit(); })
  OWNER_HAS(3, { for (j = 0; j < 5; j++) visit(); j = lengths[i]; })
  OWNER_HAS(2, { for (j = 0; j < 5; j++) visit(); for (j = 0; j < 5; j++) if (j == 2) break; })
  OWNER_HAS(4, { *alias = 4; for (j = 0; j < limit; j++) visit(); *alias = 0; })
  OWNER_HAS(9, { for (j = 0; j < 4; j++) visit(); for (; j < 9; j++) visit(); })
  OWNER_HAS(1, { for (j = 0; j < 4; j++) visit(); sscanf("1", "%d", &j); })
  OWNER_HAS(12, { for (j = 0; j < 12 / owns; j++) visit(); })
  OWNER_HAS(12, { for (j = 0; j < 12; j += owns) visit(); })
  OWNER_HAS(3, { char three[3]; for (j = 0; j < (int)sizeof three; j++) visit(); })
  OWNER_HAS(4, { enum { THREE = 3 }; for (j = 0; j < THREE + i; j++) visit(); })
}

static void general_subscripts(void) {
  int sum = 0, expected = 0;
#pragma xmp loop on cards[2 * i] reduction(+ : sum)
  for (int i = 0; i < N / 2; i++) {
    sum += i;
    wrong += (2 * i + 3) % xmp_num_nodes() != xmpc_node_num();
  }
  for (int i = 0; i < N / 2; i++)
    expected += i;
  wrong += sum != expected;

  #pragma xmp template vast[5000000000]
#pragma xmp distribute vast[cyclic(7)] onto p
  int turns = 0;
#pragma xmp loop on vast[i] reduction(+ : turns)
  for (long i = 4999999999; i >= 0; i -= 99999989)
    turns += i / 7 % xmp_num_nodes() == xmpc_node_num();
  wrong += turns != 51;

  double zero = -0.0;
#pragma xmp loop on cards[i] reduction(+ : zero)
  for (int i = 0; i < N; i++)
    zero += -0.0;
  wrong += !__builtin_signbit(zero);
}

int main(void) {
  TRY_ALL(blocks)
  TRY_ALL(cards)
  TRY_ALL(hands)
  last_values();
  last_values_of_inner_loops();
  unknown_last_values();
  general_subscripts();
#pragma xmp reduction(+ : wrong)
#pragma xmp task on p[0]
  puts(wrong ? "FAIL" : "PASS");
  return wrong != 0;
}
