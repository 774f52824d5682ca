// Plain code that reads or writes a divided array where it is easily overlooked.
// ranks: 1 3
// flags: -O2 -fxmp-parallelize
// expect: serial
#include <stdarg.h>
#include <stdio.h>

enum { N = 4000 };
static int sizes[N], counter;
static double x[N], y[N], *kept[2];
static char text[N + 1];

static void renew(int turn) {
  for (int i = 0; i < N; i++) {
    sizes[i] = 1 + (i + turn) % 7; // <- divided
    x[i] = i + turn;
  }
}

static int fill_text(void) {
  for (int i = 0; i < N; i++)
    text[i] = (char)('a' + i % 26); // <- divided
  return N;
}

static void increment(int count, ...) {
  va_list pointers;
  va_start(pointers, count);
  while (count-- > 0)
    printf("%g\n", *va_arg(pointers, double *) += 1);
  va_end(pointers);
}

__attribute__((noinline)) static void add_weights(double c) {
  const double weights[80] = {c, 2 * c, 3 * c, 4 * c};
  for (int i = 0; i < N; i++)
    x[i] += weights[i % 4];
}

__attribute__((noinline)) static double *same(double *values) { return values; }
static double current_counter(void) { return counter; }

int main(int argc, char **argv) {
  (void)argv;
  printf("%d %s\n", fill_text(), text + N - 5);
  renew(1);
  double(*rows)[sizes[N - 1]] = (void *)x;
  printf("%zu\n", sizeof *rows);
  renew(2);
  printf("%zu\n", sizeof(char[sizes[N - 1]]));
  renew(3);
  increment(2, x + 1, x + N - 1);
  for (int turn = 1; turn <= 4; turn++)
    add_weights(turn);
  printf("%g %g\n", x[1], x[N - 1]);

  counter = 3;
  for (int i = 0; i < N; i++)
    x[i] = current_counter();
  for (counter = 0; counter < N; counter++)
    y[counter] = 1;
  printf("%g %g %d\n", x[1], x[N - 1], counter);

  kept[0] = same((double[]){argc, 2, 3});
  kept[1] = same((double[]){7, 8, 9});
  printf("%g %g\n", kept[0][0], kept[1][0]);
  return 0;
}
