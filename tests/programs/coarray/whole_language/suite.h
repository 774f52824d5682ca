// What the parts of the suite share. Every part is collective, and starts and ends synchronised.
#pragma once

#include <stdio.h>
#include <xmp.h>

extern int me, images, left, right, failures;

#define CHECK(...)                                                                                 \
  ((__VA_ARGS__) ? (void)0                                                                         \
                 : (void)(failures++, fprintf(stderr, "%s:%d: image %d: FAIL: %s\n", __FILE__,     \
                                              __LINE__, me, #__VA_ARGS__)))
#define SYNC() xmp_sync_all(NULL)

// Defined in main.c, and used from other files.
extern long ledger[]:[*];
extern int paired:[2][*];
extern int old_style[4];
#pragma xmp coarray old_style : [*]
extern long *const second_entry;

void declarations(void);
void expressions(void);
void sections(void);
void random_sections(void);
void synchronisation(void);
void locks_and_atomics(void);
void tasks(void);
void with_other_models(void);
