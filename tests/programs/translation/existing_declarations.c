// Declarations as existing programs write them: run-time extents at file scope, struct members,
// static locals, arrays of an outer scope, allocation above the directives, and `void main`.
// ranks: 1 3
// flags: -Wno-main -Dfirst=1 -Dstride=2
#include <stdio.h>
#include <stdlib.h>
extern void *xmp_malloc(void *, size_t, ...);

int n = 10;
const int m = 4;
float grid[n][m], scale = 2.0f, (*rows)[m];
typedef double field[10];
field typed;
long plain[10];
struct state {
  int steps;
  double heat[10];
  int *flags;
} global_state;

#pragma xmp nodes p(*)
#pragma xmp template t(0 : n - 1)
#pragma xmp distribute t(block) onto p
#pragma xmp align [i][*] with t(i) :: grid, rows
#pragma xmp align typed[:] with t(:)
#pragma xmp align state.heat[i] with t[i]
#pragma xmp align state.flags[i] with t[i]
#pragma xmp shadow state.heat[1]

static int wrong;

static int visit(void) {
  static int visits[10];
#pragma xmp align visits[i] with t[i]
#pragma xmp static_desc visits
  int sum = 0;
#pragma xmp loop on t[i] reduction(+ : sum)
  for (int i = 0; i < 10; i++)
    sum += ++visits[i];
  return sum;
}

static double total(int size, int width, float v[size][width])
#pragma xmp align v[i][*] with t[i]
{
  double sum = 0;
  size = 0;
#pragma xmp loop on t[i] reduction(+ : sum)
  for (int i = size; i < n; i++) {
    const float *row = v[i];
    wrong += sizeof v[i] != width * sizeof(float) || row != &(v[i])[0];
    for (int j = 0; j < width; j++)
      sum += row[j];
  }
  return sum;
}

static void fill_plain(void) {
#pragma xmp align plain[i] with t[i]
#pragma xmp loop on t[i]
  for (int i = 0; i < 10; i++)
    plain[i] += i;
}

static void members(struct state *other) {
  struct state local;
  local.flags = xmp_malloc(xmp_desc_of(local.flags), 10);
#pragma xmp loop on t[i]
  for (int i = 0; i < 10; i++) {
    local.heat[i] = i;
    local.flags[i] = 2 * i;
    other->heat[i] = -i;
  }
#pragma xmp reflect(local.heat, global_state.heat)
#pragma xmp loop on t[i]
  for (int i = 1; i < 9; i++)
    wrong += local.heat[i + 1] != i + 1 || global_state.heat[i - 1] != 1 - i || local.flags[i] != 2 * i;
  double copy[10];
#pragma xmp gmove
  copy[:] = local.heat[:];
  wrong += copy[9] != 9;
  free(local.flags);
}

static void allocates_early(int size) {
  double(*early)[size];
  if (size < 0)
    goto done;
  early = xmp_malloc(xmp_desc_of(early), size, size);
#pragma xmp nodes q[*]
#pragma xmp template s[size][size]
#pragma xmp distribute s[*][cyclic] onto q
#pragma xmp align early[j][i] with s[j][i]
  int q = 0;
#pragma xmp loop on s[j][i] reduction(+ : q)
  for (int j = 0; j < size; j++)
    for (int i = 0; i < size; i++)
      q += early[j][i] = 1;
  wrong += q != size * size;
  free(early);
done:;
}

void main(void) {
  wrong += sizeof grid != 40 * sizeof(float) || sizeof typed != sizeof(field);
  rows = xmp_malloc(xmp_desc_of(rows), n, m);
#pragma xmp loop on t(i)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      typed[i] += rows[i][j] = grid[i][j] = scale * first;
  wrong += total(n, m, grid) != 80 || total(n, m, rows) != 80;
  wrong += visit() != 10 || visit() != 10 * stride;
  fill_plain();
  fill_plain();
#pragma xmp loop on t(i)
  for (int i = 0; i < n; i++)
    wrong += plain[i] != 2 * i || typed[i] != 8;
  members(&global_state);
  allocates_early(5);
  allocates_early(-1);
#pragma xmp reduction(+ : wrong)
#pragma xmp task on p(1)
  {
    puts(wrong ? "FAIL" : "PASS");
    return;
  }
}
