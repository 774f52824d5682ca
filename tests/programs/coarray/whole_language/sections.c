// Puts and gets of sections.
#include "suite.h"

#include <stdlib.h>

#define FOR(i, count) for (int i = 0; i < (count); i++)

static int a[24]:[*], b[24]:[*], m[4][6]:[*], out[4][6]:[*];
static double real[24]:[*];
static long deep[2][3][2][3][2][3][2]:[*];
static struct particle {
  char kind;
  double position[3];
} particles[6]:[*];
static struct __attribute__((packed)) odd {
  char pad;
  int value;
} odds[5]:[*];
static double large[300000]:[*];

static int value(int image, int i) { return 1000 * image + i; }

static void reset(void) {
  SYNC();
  FOR(i, 24) {
    a[i] = m[i / 6][i % 6] = value(me, i);
    b[i] = out[i / 6][i % 6] = -1;
    real[i] = value(me, i) + 0.5;
  }
  SYNC();
}

static void only_counts_must_agree(void) {
  reset();
  int column[2], block[3][2], flat[12];
  column[:] = m[1:2][3:1]:[right];
  block[:][:] = m[0:2][0:3:2]:[right]; // 2 x 3 into 3 x 2
  flat[:] = m[0:4][1:3]:[right];
  out[1:3][0:2:4]:[right] = m[0:2][1:3:2];
  b[3:8]:[right] = m[2][2:8]; // runs on into the next row
  CHECK(column[0] == value(right, 9) && column[1] == value(right, 15));
  FOR(i, 6) CHECK(block[i / 2][i % 2] == value(right, i / 3 * 6 + i % 3 * 2));
  FOR(i, 12) CHECK(flat[i] == value(right, i / 3 * 6 + 1 + i % 3));
  flat[0:9] = m[0][4:9]:[left];
  FOR(i, 9) CHECK(flat[i] == value(left, 4 + i));
  SYNC();
  FOR(i, 6) CHECK(out[1 + i / 2][i % 2 * 4] == value(left, i / 3 * 6 + 1 + i % 3 * 2));
  FOR(i, 24) CHECK(b[i] == (i >= 3 && i < 11 ? value(left, 11 + i) : -1));
}

static void scalars_fill(void) {
  reset();
  int local[4], calls = 0, *pointer = &a[5];
  local[:] = a[7 + calls++]:[right];
  b[0:3]:[right] = 4.75;
  b[3:3:2]:[right] = *pointer;
  b[10:2]:[right] = a[2]:[left];
  b[12:4]:[right] = ++calls;
  out[1:2][0]:[right] = a[1];
  CHECK(calls == 2 && local[0] == value(right, 7) && local[3] == local[0]);
  SYNC();
  CHECK(b[2] == 4 && b[7] == value(left, 5) && b[4] == -1 && b[12] == 2 && b[15] == 2);
  CHECK(b[11] == value((left + images - 1) % images, 2));
  CHECK(out[2][0] == value(left, 1) && out[2][1] == -1);
}

static void parts_are_any_expressions(int length, int step) {
  reset();
  int automatic[length][step], parts[] = {1, length, step, 0}, evaluated = 0;
  int *heap = calloc(24, sizeof *heap);
  automatic[:][0] = a[parts[0]:parts[1]:parts[2]]:[right];
  heap[2:length] = a[23:length:-step]:[right];
  heap[0:parts[3]] = a[24:parts[3]]:[right];
  heap[20:2] = a[evaluated++:b[0]:[left] + 3]:[evaluated < 9 ? left : 0];
  FOR(i, length) CHECK(automatic[i][0] == value(right, 1 + i * step));
  FOR(i, length) CHECK(heap[2 + i] == value(right, 23 - i * step));
  CHECK(heap[0] == 0 && evaluated == 1 && heap[21] == value(left, 1));
  SYNC();
  b[20:]:[right] = heap[2:4];
  b[::5]:[right] = a[4::-1];
  heap[2:4] = 0; // the source is free at once
  free(heap);
  SYNC();
  CHECK(b[21] == value(me, 23 - step) && b[0] == value(left, 4) && b[20] == value(left, 0));
}

static void overlap_is_memmove(void) {
  reset();
  a[1:10]:[me] = a[0:10];
  FOR(i, 10) CHECK(a[1 + i] == value(me, i));
  m[0:3][0:3] = m[1:3][1:3]:[me];
  FOR(i, 9) CHECK(m[i / 3][i % 3] == value(me, 7 + i / 3 * 6 + i % 3));
  reset();
  a[2:8:2]:[right] = a[0:8:2]:[right];
  b[:]:[right] = m[:][:]:[left];
  SYNC();
  FOR(i, 8) CHECK(a[2 + 2 * i] == value(me, 2 * i));
  FOR(i, 24) CHECK(b[i] == value((left + images - 1) % images, i));
}

static void numbers_convert(void) {
  reset();
  float narrow[6];
  narrow[:] = m[0:2][0:3]:[right];
  b[0:12:2]:[right] = real[12:12];
  FOR(i, 6) CHECK(narrow[i] == (float)value(right, i / 3 * 6 + i % 3));
  SYNC();
  FOR(i, 12) CHECK(b[2 * i] == value(left, 12 + i) && b[2 * i + 1] == -1);
}

static void sections_compute(void) {
  reset();
  double mean[24];
  int order[4] = {5, 0, 23, 2}, picked[4], calls = 0;
  mean[:] = (real[:]:[left] + a[:]:[right]) / 2 + a[1]:[0];
  picked[:] = a[order[:]]:[right];
  FOR(i, 24) CHECK(mean[i] == (value(left, i) + 0.5 + value(right, i)) / 2 + 1);
  FOR(i, 4) CHECK(picked[i] == value(right, order[i]));
  picked[:] = calls > 0 ? a[0:4]:[images] : a[4:4]:[left];
  picked[:] += a[0:4]:[left];
  FOR(i, 4) CHECK(picked[i] == value(left, 4 + i) + value(left, i));
  b[:]:[right] = 2 * a[:];
  b[0:12:2]:[(calls++, right)] += a[0:12]:[left];
  out[0:2][order[0:2]]:[right] = picked[0:2];
  out[0:2][order[0:2]]:[right] *= 2;
  out[1:2][1:3]:[right] -= m[0:2][0:3] + 1;
  CHECK(calls == 1);
  SYNC();
  const int far = (left + images - 1) % images;
  FOR(i, 24) CHECK(b[i] == 2 * value(left, i) + (i % 2 ? 0 : value(far, i / 2)));
  CHECK(out[0][5] == 2 * (value(far, 4) + value(far, 0)) && out[0][1] == -1);
  CHECK(out[2][3] == -2 - value(left, 8));
}

static void members_and_many_dimensions(void) {
  struct particle mine[2] = {{'a', {1, 2, me}}, {'b', {4, 5, 6}}};
  int values[5] = {1, 2, 3, 4, me};
  particles[0:2:3]:[right] = mine[:];
  particles[4:2]:[right] = mine[1];
  particles[1:2]:[right].position[0:2] = values[0:4];
  odds[:].value:[right] = values[:];
  long *cells = &deep[0][0][0][0][0][0][0], corner[2][2][2][2][2][2][2];
  FOR(i, 432) cells[i] = value(me, i);
  SYNC();
  CHECK(particles[0].position[2] == left && particles[3].kind == 'b' && particles[5].kind == 'b');
  CHECK(particles[2].position[1] == 4 && particles[2].position[2] == 0);
  CHECK(odds[4].value == left && odds[1].value == 2 && odds[1].pad == 0);
  corner[:][:][:][:][:][:][:] = deep[:][0:2:2][:][1:2][:][0:2][:]:[left];
  CHECK(corner[1][1][1][1][1][1][1] == value(left, 216 + 144 + 36 + 24 + 6 + 2 + 1));
}

static void large_transfers(void) {
  enum { COUNT = 300000 };
  double *source = malloc(COUNT * sizeof *source);
  FOR(i, COUNT) source[i] = value(me, i);
  large[:]:[right] = source[0:COUNT];
  source[0:COUNT] = -1;
  large[0:COUNT / 2]:[right] = source[0:COUNT / 2:2];
  source[0:COUNT] = large[:]:[right];
  SYNC();
  int wrong = 0;
  FOR(i, COUNT) {
    wrong += large[i] != (i < COUNT / 2 ? -1 : value(left, i));
    wrong += source[i] != (i < COUNT / 2 ? -1 : value(me, i));
  }
  CHECK(wrong == 0);
  free(source);
}

static void subscripts_are_evaluated_once(void) {
  struct particle own[2] = {{'a', {1, 2, 3}}, {'b', {4, 5, 6}}};
  int from = 0, to = 0;
  SYNC();
  particles[to++].position[:]:[right] = own[from++].position[:];
  particles[to++]:[right].position[:] = own[from++].position[:];
  own[--from].position[0:2] = particles[to++ - 2].position[1:2]:[right];
  SYNC();
  CHECK(from == 1 && to == 3 && particles[0].position[2] == 3 && particles[1].position[0] == 4);
  CHECK(own[1].position[0] == 2 && own[1].position[1] == 3);
}

void sections(void) {
  only_counts_must_agree();
  scalars_fill();
  parts_are_any_expressions(5, 3);
  overlap_is_memmove();
  numbers_convert();
  sections_compute();
  members_and_many_dimensions();
  large_transfers();
  subscripts_are_evaluated_once();
}
