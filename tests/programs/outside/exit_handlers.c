// Constructors, exit handlers and destructors see one world too, and the status is kept.
// ranks: 1 3
// flags: -fxmp-parallelize
// expect: serial
// compare: stderr
#include "check.h"
#include <stdlib.h>

static FILE *journal;

static void note(const char *event) {
  AGREE("%d", (int)getpid());
  SHOW("%s at %ld", event, ftell(journal));
  fprintf(journal, "%s\n", event);
  fprintf(stderr, "%s\n", event);
}

__attribute__((constructor(101))) static void first(void) {
  journal = fopen("journal.txt", "a");
  note("constructor");
}
__attribute__((destructor(101))) static void last(void) { note("destructor"); }
static void handler(void) { note("handler"); }

int main(void) {
  atexit(handler);
  exit(3);
}
