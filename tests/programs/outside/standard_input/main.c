// All ranks read rank 0's standard input. The program's own `connect` is not refused.
// ranks: 1 3
// flags: -fxmp-parallelize -std=c11 -D_POSIX_C_SOURCE=200809L
// args: 2
// stdin: answers.txt
// expect: serial
#include "../check.h"
#include <stdlib.h>

int connect(int a, int b);

int main(int argc, char **argv) {
  int size = 0;
  char *line = NULL;
  size_t room = 0;
  printf("size? ");
  TRY(scanf("%d ", &size));
  TRY(ungetc(getchar(), stdin));
  TRY(getline(&line, &room, stdin));
  SHOW("%d, %s", connect(size, atoi(argv[argc - 1])), line);
  TRY(getchar());
  TRY(feof(stdin));
  free(line);
  return 0;
}
