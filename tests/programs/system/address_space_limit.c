// Arrays fit under `ulimit -v` where malloc would: their neighbours' and their own past sizes take
// no room, although halos and `gmove in` reach them.
// ranks: 1 3
// never-with: -fsanitize=address
#define _XOPEN_SOURCE 700
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>
#include <xmp.h>
#define ROW (1 << 14)
#define ROWS_PER_MIB 8
#pragma xmp nodes p[*]

static int exchanges_wrongly(int mebibytes) {
  const int rows = mebibytes * ROWS_PER_MIB * xmp_num_nodes();
#pragma xmp template t[rows]
#pragma xmp distribute t[block] onto p
  double u[rows][ROW];
#pragma xmp align u[j][*] with t[j]
#pragma xmp shadow u[1][0]
#pragma xmp loop on t[j]
  for (int j = 0; j < rows; j++)
    u[j][7] = j + 1;
#pragma xmp reflect (u)
  int wrong = 0;
#pragma xmp loop on t[j]
  for (int j = 1; j < rows; j++)
    wrong |= u[j - 1][7] != j;
  double last = 0;
#pragma xmp barrier
#pragma xmp gmove in
  last = u[rows - 1][7];
#pragma xmp barrier
  return wrong || last != rows;
}

int main(void) {
  long pages = 0;
  FILE *sizes = fopen("/proc/self/statm", "r");
  if (!sizes || fscanf(sizes, "%ld", &pages) != 1 || fclose(sizes) != 0)
    return 2;
  const rlim_t limit = pages * sysconf(_SC_PAGESIZE) + (400 << 20);
  setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit});

  int wrong = 0;
  for (int mebibytes = 140; mebibytes <= 340; mebibytes += 100)
    wrong |= exchanges_wrongly(mebibytes);
  void *volatile plain = malloc(340 << 20);
  wrong |= !plain;
  free(plain);
#pragma xmp reduction (|:wrong)
#pragma xmp task on p[0]
  puts(wrong ? "FAIL" : "PASS");
  return wrong;
}
