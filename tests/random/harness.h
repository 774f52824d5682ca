/* What the random programs share. Each is compiled twice, as XMP/C and as serial C, and the macros
 * here cover the few things that the two spell differently. */
#ifndef HARNESS_H
#define HARNESS_H

#include <complex.h>
#include <stdlib.h>
#include <string.h>

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define XMP(...) PRAGMA(xmp __VA_ARGS__)
#define UNUSED __attribute__((unused))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

#ifdef _XCALABLEMP
#include <xmp.h>
#define EXTENT(name, value) static int name UNUSED = value
#define WRAP(index, extent) (index)
#define ALLOCATE(array, first, ...) xmp_malloc(xmp_desc_of(array), first, ##__VA_ARGS__)
#else
#define EXTENT(name, value) enum { name = value }
#define WRAP(index, extent) (((index) % (extent) + (extent)) % (extent))
#define ALLOCATE(array, first, ...) calloc(first, sizeof *(array))
#endif

struct padded {
  double value;
  char tag;
};

struct odd {
  unsigned char bytes[3];
};

struct settings {
  double gain, weights[4];
};

/* For `main`. Ask of each program whether it is to run; the last gives the exit status. */
void open_results(int argc, char **argv);
int begin_program(int seed);
int close_results(void);

/* Notes a result, which must be the same on every node and in the serial build. */
void record(const char *what, unsigned long value);

/* A hash of the bits of one element and of its place, to be summed in any order. */
unsigned long fingerprint(long place, double value) __attribute__((const));

/* Writes that the translator cannot see. */
void overwrite(void *cell, const void *value, size_t size);
void swap_bytes(void *a, void *b, size_t size);

/* One extent of a node array of `rank` dimensions that holds all nodes. */
int grid(unsigned salt, int rank, int dimension);

/* A gblock map, often with empty blocks. It lasts until the next call with this `dimension`. */
int *split(unsigned salt, int dimension, int size, int parts);

#endif
