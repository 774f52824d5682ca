/* What the random programs without directives share. */
#ifndef SERIAL_H
#define SERIAL_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

/* A term of a floating-point sum. Sixteenths add exactly, and so in any order. */
#ifdef SERIAL_SUMS
#define TERM(x) (x)
#else
#define TERM(x) ((long)((x) * 16) / 16.0)
#endif

#endif
