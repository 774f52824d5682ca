// Gray and Scott's reaction of two chemicals, U + 2V -> 3V, which diffuse over a periodic plane.
// A plain C project that knows nothing of ranks: see the Makefile.
#pragma once

#include <stdbool.h>

struct input {
  int nx, ny, steps, report_every, seeds;
  double feed, kill; // the rates at which U is supplied and V removed
  char picture[256];
};

// Each field has a rim of ghost cells: the plane is 1..ny by 1..nx.
struct model {
  int nx, ny;
  double feed, kill;
  double *u, *v, *next_u, *next_v;
};

#define AT(j, i) ((long)(j) * (nx + 2) + (i))

// Those that return a bool say what went wrong, and return false.
bool read_input(const char *path, struct input *input);
bool create_model(const struct input *input, struct model *model);
void destroy_model(struct model *model);
void take_step(struct model *model);
double greatest_v(const struct model *model);
double mean_v(const struct model *model);
bool write_picture(const char *path, const struct model *model);
