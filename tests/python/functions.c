// What the tests call from Python.
#include <complex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xmp.h>

#define N 12
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
long ring[N];
#pragma xmp align ring[i] with t[i]
#pragma xmp shadow ring[1]

long variable;
long mailbox:[*];

void greet(void) { printf("node %d of %d\n", xmpc_node_num(), xmp_num_nodes()); }

void place(long *node_and_count) {
  node_and_count[0] = xmpc_node_num();
  node_and_count[1] = xmp_num_nodes();
}

// Every value becomes the sum of its two neighbours.
void add_neighbours(long values[N]) {
  long sums[N] = {0};
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    ring[i] = values[i];
#pragma xmp reflect (ring) width(/periodic/1)
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    sums[i] = ring[i - 1] + ring[i + 1];
#pragma xmp reduction(+:sums)
  memcpy(values, sums, sizeof sums);
}

void count_calls(long *count) {
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    *count = ++ring[i];
}

void add_index(double block[N]) {
#pragma xmp align block[i] with t[i]
#pragma xmp loop on t[i]
  for (int i = 0; i < N; i++)
    block[i] += i;
}

void pass_right(long *value) {
  mailbox:[(xmpc_this_image() + 1) % xmp_num_images()] = *value;
  xmp_sync_all(NULL);
  *value = mailbox;
}

void describe(char *out, long *a, double *b, int *c, float *d, _Bool *e, double complex *f,
              long g[2], char *h) {
  sprintf(out, "%ld %g %d %g %d %g%+gi %ld,%ld %s", *a, *b, *c, *d, *e, creal(*f), cimag(*f), g[0],
          g[1], h);
}

void add_row_number(double rows[2][3]) {
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 3; j++)
      rows[i][j] += i;
}

void await_file(const char *name, long *value) {
  while (access(name, F_OK) != 0)
    usleep(1000);
  ++*value;
}

void leave(int *status) { exit(*status); }

void crash_last_node(void) {
  if (xmp_node_num() == xmp_num_nodes())
    raise(SIGKILL);
#pragma xmp barrier
}

void need_five_nodes(void) {
#pragma xmp nodes five[5]
}
