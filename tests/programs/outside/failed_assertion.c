// The message comes once, and what was not flushed is lost, as in the serial run.
// ranks: 3
// flags: -fxmp-parallelize
// expect: serial
// compare: stderr
#include <assert.h>
#include <stdio.h>

int main(int argc, char **argv) {
  FILE *file = fopen("partial.txt", "w");
  for (int i = 0; i < 2000; i++)
    fprintf(file, "%d\n", i);
  puts("flushed");
  fflush(stdout);
  puts("lost");
  assert(argc == 2 && argv[1]);
  return 0;
}
