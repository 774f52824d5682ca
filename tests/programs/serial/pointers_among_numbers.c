// Pointers differ between ranks, so none may be sent along with the numbers around it.
// ranks: 1 3
// flags: -O2 -fxmp-parallelize
// expect: serial
#include <stdio.h>
#include <stdlib.h>

enum { N = 4000 };
struct particle {
  double velocity[3];
  const char *name;
};

static void *allocate(size_t bytes) { return malloc(bytes); }

static void copy(void *to, const void *from, size_t bytes) {
  unsigned char *target = to;
  const unsigned char *source = from;
  for (size_t k = 0; k < bytes; k++)
    target[k] = source[k];
}

int main(void) {
  struct particle *particles = calloc(N, sizeof *particles);
  const char **names = allocate(N * sizeof *names), **copied = allocate(N * sizeof *names);
  for (int i = 0; i < N; i++)
    particles[i].name = names[i] = i % 2 ? "odd" : "even";
  for (int i = 0; i < N; i++) {
    double *velocity = particles[i].velocity;
    for (int d = 0; d < 3; d++)
      velocity[d] = i + d; // <- divided
  }
  const double speed = particles[N - 9].velocity[0];
  printf("%g %s\n", speed, particles[N - 9].name);
  copy(copied, names, N * sizeof *names);
  printf("%s %s\n", copied[0], copied[N - 1]);
  return 0;
}
