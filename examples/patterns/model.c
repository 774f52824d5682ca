// Explicit steps of length 1, on cells of side 1.
#include "patterns.h"

#include <stdio.h>
#include <stdlib.h>

#define DIFFUSION_U 0.16
#define DIFFUSION_V 0.08
#define SEED_SIDE 8

// U fills the plane, with a few squares of V at random places.
bool create_model(const struct input *input, struct model *model) {
  const int nx = input->nx, ny = input->ny;
  const size_t cells = (size_t)(nx + 2) * (ny + 2);
  *model = (struct model){.nx = nx, .ny = ny, .feed = input->feed, .kill = input->kill};
  model->u = calloc(cells, sizeof(double));
  model->v = calloc(cells, sizeof(double));
  model->next_u = calloc(cells, sizeof(double));
  model->next_v = calloc(cells, sizeof(double));
  if (!model->u || !model->v || !model->next_u || !model->next_v) {
    fprintf(stderr, "not enough memory for %d x %d cells\n", nx, ny);
    destroy_model(model);
    return false;
  }

  for (int j = 1; j <= ny; j++)
    for (int i = 1; i <= nx; i++)
      model->u[AT(j, i)] = 1;
  for (int seed = 0; seed < input->seeds; seed++) {
    const int bottom = rand() % ny, left = rand() % nx;
    for (int j = bottom; j < bottom + SEED_SIDE; j++)
      for (int i = left; i < left + SEED_SIDE; i++) {
        model->u[AT(1 + j % ny, 1 + i % nx)] = 0.5;
        model->v[AT(1 + j % ny, 1 + i % nx)] = 0.25;
      }
  }
  return true;
}

void destroy_model(struct model *model) {
  free(model->u);
  free(model->v);
  free(model->next_u);
  free(model->next_v);
}

static void fill_ghosts(int nx, int ny, double *field) {
  for (int j = 1; j <= ny; j++) {
    field[AT(j, 0)] = field[AT(j, nx)];
    field[AT(j, nx + 1)] = field[AT(j, 1)];
  }
  for (int i = 1; i <= nx; i++) {
    field[AT(0, i)] = field[AT(ny, i)];
    field[AT(ny + 1, i)] = field[AT(1, i)];
  }
}

static double laplacian(int nx, const double *field, int j, int i) {
  return field[AT(j - 1, i)] + field[AT(j + 1, i)] + field[AT(j, i - 1)] + field[AT(j, i + 1)] -
         4 * field[AT(j, i)];
}

static void swap(double **one, double **other) {
  double *kept = *one;
  *one = *other;
  *other = kept;
}

void take_step(struct model *model) {
  const int nx = model->nx, ny = model->ny;
  const double feed = model->feed, kill = model->kill;
  fill_ghosts(nx, ny, model->u);
  fill_ghosts(nx, ny, model->v);
  for (int j = 1; j <= ny; j++)
    for (int i = 1; i <= nx; i++) {
      const double u = model->u[AT(j, i)], v = model->v[AT(j, i)], reaction = u * v * v;
      model->next_u[AT(j, i)] =
          u + DIFFUSION_U * laplacian(nx, model->u, j, i) - reaction + feed * (1 - u);
      model->next_v[AT(j, i)] =
          v + DIFFUSION_V * laplacian(nx, model->v, j, i) + reaction - (feed + kill) * v;
    }
  swap(&model->u, &model->next_u);
  swap(&model->v, &model->next_v);
}

double greatest_v(const struct model *model) {
  const int nx = model->nx, ny = model->ny;
  double greatest = 0;
  for (int j = 1; j <= ny; j++)
    for (int i = 1; i <= nx; i++)
      if (model->v[AT(j, i)] > greatest)
        greatest = model->v[AT(j, i)];
  return greatest;
}

double mean_v(const struct model *model) {
  const int nx = model->nx, ny = model->ny;
  double sum = 0;
  for (int j = 1; j <= ny; j++)
    for (int i = 1; i <= nx; i++)
      sum += model->v[AT(j, i)];
  return sum / nx / ny;
}
