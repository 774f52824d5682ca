// CloverLeaf's scheme for the compressible Euler equations in two dimensions, from the initial
// state to the last step.
#pragma once

#include "deck.h"
#include "lagrange.h"
#include "output.h"
#include "remap.h"
#include "walls.h"

static const struct direction along_x = {0, 1}, along_y = {1, 0};

struct fields {
  void *density, *energy, *pressure, *viscosity, *u, *v;
  void *x_flux, *y_flux, *mass_flux;
  void *work[5];
};

static const char usage[] = "usage: hydro DECK\n"
                            "  DECK  a CloverLeaf input deck, such as examples/hydro/decks/wall.in";

static const struct deck *load_deck(int argc, char **argv) {
  static struct deck deck;
  struct deck_error error;
  if (argc != 2)
    fail("expected one deck\n%s", usage);
  if (!read_deck(argv[1], &deck, &error))
    fail("%s", error.message);
  say("%d x %d cells", deck.x_cells, deck.y_cells);
  return &deck;
}

// Sets up the part of the mesh that the kernels' subscripts span.
static void set_mesh(const struct deck *deck, struct range rows, struct range columns) {
  y_end = FIRST + rows.count;
  x_end = FIRST + columns.count;
  mesh.dx = (deck->xmax - deck->xmin) / deck->x_cells;
  mesh.dy = (deck->ymax - deck->ymin) / deck->y_cells;
  mesh.volume = mesh.dx * mesh.dy;
  mesh.y_offset = rows.first - FIRST;
  mesh.x_offset = columns.first - FIRST;
  mesh.bottom = rows.count > 0 && rows.first == 0;
  mesh.top = rows.first + rows.count == deck->y_cells;
  mesh.left = columns.count > 0 && columns.first == 0;
  mesh.right = columns.first + columns.count == deck->x_cells;
}

static void paint(const struct deck *deck, FIELD(density), FIELD(energy), FIELD(u), FIELD(v)) {
#pragma xmp align [j][i] with t[j][i], shadow [2][2] :: density, energy, u, v
#pragma xmp loop on t[j][i]
#pragma omp parallel for
  for (int j = FIRST; j <= y_end; j++)
    for (int i = FIRST; i <= x_end; i++) {
      const struct gas_state *cell = state_of_cell(deck, j + mesh.y_offset, i + mesh.x_offset);
      const struct gas_state *vertex = state_of_vertex(deck, j + mesh.y_offset, i + mesh.x_offset);
      density[j][i] = cell->density;
      energy[j][i] = cell->energy;
      u[j][i] = vertex->xvel;
      v[j][i] = vertex->yvel;
    }
}

static void clear(FIELD(f)) {
#pragma xmp align [j][i] with t[j][i], shadow [2][2] :: f
#pragma xmp loop on t[j][i]
#pragma omp parallel for
  for (int j = 0; j < ROWS; j++)
    for (int i = 0; i < COLUMNS; i++)
      f[j][i] = 0;
}

static void move_to_device(FIELD(f)) {
#pragma xmp align [j][i] with t[j][i], shadow [2][2] :: f
  TO_DEVICE(f)
  (void)f;
}

static struct fields initial_fields(const struct deck *deck) {
  struct fields f;
  void **const all[] = {&f.density, &f.energy,  &f.pressure, &f.viscosity, &f.u,
                        &f.v,       &f.x_flux,  &f.y_flux,   &f.mass_flux, &f.work[0],
                        &f.work[1], &f.work[2], &f.work[3],  &f.work[4]};
  for (size_t at = 0; at < sizeof all / sizeof *all; at++)
    clear(*all[at] = new_field());
  paint(deck, f.density, f.energy, f.u, f.v);
  for (size_t at = 0; at < sizeof all / sizeof *all; at++)
    move_to_device(*all[at]);
  return f;
}

// Brings the pressure and the viscosity up to date, and returns the longest stable step.
static double prepare_step(const struct fields *f) {
  ideal_gas(f->density, f->energy, f->pressure);
  mirror_cells(f->pressure, 1);
  exchange_for_viscosity(f->pressure, f->u, f->v);
  find_viscosity(f->density, f->pressure, f->u, f->v, f->viscosity);
  return least_of_all(stable_step(f->density, f->pressure, f->viscosity, f->u, f->v));
}

static void move_mesh(const struct fields *f, double dt) {
  void *u_sum = f->work[0], *v_sum = f->work[1];
  predict(dt, f->density, f->energy, f->viscosity, f->u, f->v, f->pressure);
  mirror_cells(f->density, 1);
  mirror_cells(f->pressure, 1);
  mirror_cells(f->viscosity, 1);
  exchange_for_acceleration(f->density, f->pressure, f->viscosity);
  accelerate(dt, f->density, f->pressure, f->viscosity, f->u, f->v, u_sum, v_sum);
  sweep_faces(dt, along_x, u_sum, f->x_flux);
  sweep_faces(dt, along_y, v_sum, f->y_flux);
  correct(f->pressure, f->viscosity, f->x_flux, f->y_flux, f->density, f->energy);
}

static void sweep(const struct fields *f, struct direction along, bool first) {
  void *flux = along.di ? f->x_flux : f->y_flux, *cross_flux = along.di ? f->y_flux : f->x_flux;
  void *before = f->work[0], *after = f->work[1], *energy_flux = f->work[2];
  find_volumes(along, first, flux, cross_flux, before, after);
  find_cell_fluxes(along, flux, before, f->density, f->energy, f->mass_flux, energy_flux);
  advect_cells(along, before, after, f->mass_flux, energy_flux, f->density, f->energy);

  mirror_cells(f->density, GHOSTS);
  if (first)
    mirror_cells(f->energy, GHOSTS);
  mirror_velocity(f->u, f->v);
  mirror_flux(f->mass_flux, along);
  exchange_for_momentum(along, first, f->density, f->energy, f->u, f->v, f->mass_flux);

  void *transfer = f->work[2], *old_mass = f->work[3], *new_mass = f->work[4];
  find_vertex_masses(along, f->mass_flux, f->density, after, transfer, old_mass, new_mass);
  void *u_flux = f->work[0], *v_flux = f->work[1];
  advect_momentum(along, transfer, old_mass, new_mass, u_flux, v_flux, f->u, f->v);
}

static void remap(const struct fields *f, bool x_first) {
  mirror_cells(f->density, GHOSTS);
  mirror_cells(f->energy, GHOSTS);
  mirror_flux(f->x_flux, along_x);
  mirror_flux(f->y_flux, along_y);
  exchange_for_remap(f->density, f->energy, f->x_flux, f->y_flux);
  sweep(f, x_first ? along_x : along_y, true);
  sweep(f, x_first ? along_y : along_x, false);
}

static bool is_due(int step, int frequency) { return frequency > 0 && step % frequency == 0; }

// Collective. Returns the final kinetic energy.
static double evolve(const struct deck *deck, const struct fields *f) {
  double time = 0, dt = deck->initial_timestep, kinetic = 0;
  say_summary_heading();
  for (int step = 0;; step++) {
    const bool last = step >= deck->end_step || (step > 0 && time + TINY > deck->end_time);
    if (step == 0 || last || is_due(step, deck->summary_frequency)) {
      exchange_velocity(f->u, f->v);
      kinetic = summarize(deck, step, time, f->density, f->energy, f->u, f->v);
    }
    if (is_due(step, deck->visit_frequency) || (last && deck->visit_frequency > 0))
      write_picture(deck, step, f->density, f->energy);
    if (last)
      return kinetic;

    dt = lesser(lesser(prepare_step(f), deck->timestep_rise * dt), deck->max_timestep);
    if (dt < 1e-7)
      fail("the time step has fallen to %g in step %d", dt, step + 1);
    move_mesh(f, dt);
    remap(f, step % 2 == 0);
    time += dt;
  }
}

// Collective.
static void simulate(const struct deck *deck) {
  static struct fields fields;
  fields = initial_fields(deck);
  const double start = start_timing();
  const double kinetic = evolve(deck, &fields);
  finish_timing(start);
  if (deck->test_problem > 0)
    say_verdict(deck->test_problem, kinetic);
  say("kinetic energy: %.15e", kinetic);
}
