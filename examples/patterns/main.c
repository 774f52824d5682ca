#include "patterns.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: patterns INPUT\n", stderr);
    return EXIT_FAILURE;
  }
  struct input input;
  struct model model;
  if (!read_input(argv[1], &input) || !create_model(&input, &model))
    return EXIT_FAILURE;

  printf("%8s %12s %12s\n", "step", "mean V", "greatest V");
  for (int step = 1; step <= input.steps; step++) {
    take_step(&model);
    if (step % input.report_every == 0 || step == input.steps)
      printf("%8d %12.8f %12.8f\n", step, mean_v(&model), greatest_v(&model));
  }
  const bool written = write_picture(input.picture, &model);
  destroy_model(&model);
  return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
