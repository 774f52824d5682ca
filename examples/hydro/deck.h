// CloverLeaf's input deck: the mesh, the limits of the run, and the gas states painted on the mesh.
#pragma once

#include <stdbool.h>

enum geometry { RECTANGLE, CIRCLE, POINT };

struct gas_state {
  int line; // where the deck defines it; 0 if it does not
  double density, energy, xvel, yvel;
  enum geometry geometry;
  double xmin, xmax, ymin, ymax, radius;
};

enum { MAX_STATES = 1000 };

struct deck {
  int x_cells, y_cells;
  double xmin, xmax, ymin, ymax;
  double initial_timestep, max_timestep, timestep_rise, end_time;
  int end_step, summary_frequency, visit_frequency, test_problem;
  int last_state;
  struct gas_state states[1 + MAX_STATES]; // by number; state 1 is the background
};

struct deck_error {
  char message[1024]; // "FILE:LINE: what is wrong"
};

// Returns false, with the first fault in `error`, unless the whole deck is valid.
bool read_deck(const char *path, struct deck *deck, struct deck_error *error);

// The state painted last on a cell, and the last on any of the cells around a vertex.
const struct gas_state *state_of_cell(const struct deck *deck, int j, int i);
const struct gas_state *state_of_vertex(const struct deck *deck, int j, int i);
