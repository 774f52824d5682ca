/* Usage: PROGRAM PREFIX [SEED...]
 * Runs the named programs, or all. Node N writes lines of "SEED WHAT VALUE" to the file PREFIX.N.
 */
#include "harness.h"

#include <stdio.h>

#ifndef _XCALABLEMP
#define xmp_all_num_nodes() 1
#define xmp_all_node_num() 1
#endif

enum { mostDimensions = 4, mostNodes = 64 };

static FILE *results;
static int currentSeed = -1, chosenCount;
static char **chosenSeeds;

static unsigned long scramble(unsigned long x) {
  for (int round = 0; round < 3; round++)
    x = (x ^ x >> 29) * 0x9e3779b97f4a7c15UL + 1;
  return x ^ x >> 32;
}

void record(const char *what, unsigned long value) {
  fprintf(results, "%d %s %lx\n", currentSeed, what, value);
}

unsigned long fingerprint(long place, double value) {
  unsigned long bits;
  memcpy(&bits, &value, sizeof bits);
  return scramble(scramble((unsigned long)place) + bits);
}

void overwrite(void *cell, const void *value, size_t size) { memcpy(cell, value, size); }

void swap_bytes(void *a, void *b, size_t size) {
  for (char *x = a, *y = b; size-- > 0; x++, y++) {
    const char old = *x;
    *x = *y;
    *y = old;
  }
}

int grid(unsigned salt, int rank, int dimension) {
  int extent = 1;
  for (int left = xmp_all_num_nodes(), factor = 2; left > 1; factor++)
    for (; left % factor == 0; left /= factor)
      if ((int)(scramble(salt * mostNodes + left) % rank) == dimension)
        extent *= factor;
  return extent;
}

int *split(unsigned salt, int dimension, int size, int parts) {
  static int maps[mostDimensions][mostNodes];
  int *map = memset(maps[dimension], 0, sizeof maps[dimension]);
  for (int index = 0; index < size; index++)
    map[scramble(salt * mostNodes + index / 3) % parts]++;
  return map;
}

void open_results(int argc, char **argv) {
  char path[4096];
  snprintf(path, sizeof path, "%s.%d", argc > 1 ? argv[1] : "results", xmp_all_node_num());
  if (xmp_all_num_nodes() > mostNodes || !(results = fopen(path, "w"))) {
    fprintf(stderr, "cannot write %s, or more than %d nodes\n", path, mostNodes);
    exit(1);
  }
  chosenCount = argc > 2 ? argc - 2 : 0;
  chosenSeeds = argv + argc - chosenCount;
}

/* A job that is stopped later still shows which programs ran to their ends. */
static void end_program(void) {
  if (currentSeed >= 0)
    record("end", 0);
  fflush(results);
}

int begin_program(int seed) {
  int isChosen = chosenCount == 0;
  for (int i = 0; i < chosenCount; i++)
    isChosen |= atoi(chosenSeeds[i]) == seed;
  if (isChosen) {
    end_program();
    currentSeed = seed;
  }
  return isChosen;
}

int close_results(void) {
  end_program();
  return fclose(results) != 0;
}
