/* Moves a row of more than 2 GiB from one node to the other, by the directive that is named. */
#include "verdict.h"

#include <string.h>

#define M 275000000L
#pragma xmp nodes p[2]
#pragma xmp template t[2]
#pragma xmp distribute t[block] onto p
long a[2][M];
#pragma xmp align a[i][*] with t[i]
#pragma xmp shadow a[1 : 0][0]

int main(int argc, char **argv) {
  const char *directive = argc > 1 ? argv[1] : "reflect";
  long *row = &a[xmpc_node_num()][0], wrong = 0;
#pragma xmp task on t[0]
  for (long j = 0; j < M; j++)
    row[j] = j + 1;

  if (strcmp(directive, "gmove") == 0) {
#pragma xmp gmove
    a[1][:] = a[0][:];
  } else if (strcmp(directive, "bcast") == 0) {
#pragma xmp bcast(row[0 : M])
  } else {
#pragma xmp reflect(a)
    row = &a[0][0];
  }
#pragma xmp task on t[1]
  for (long j = 0; j < M; j++)
    wrong += row[j] != j + 1;
  return verdict(wrong);
}
