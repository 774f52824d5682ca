// CloverLeaf's hydrodynamics in XcalableMP; also serial C. This file has the distribution and the
// exchanges, simulation.h the time step, and lagrange.h and remap.h the kernels.
#include "../support/annotated.h"
#include "simulation.h"

static void *new_field(void) {
  double (*field)[COLUMNS];
#pragma xmp align [j][i] with t[j][i], shadow [2][2] :: field
  field = ALLOCATE(field, ROWS, COLUMNS);
  return field;
}

static double least_of_all(double value) {
#pragma xmp reduction(min:value)
  return value;
}

static void sum_over_all(int count, double sums[count]) {
#pragma xmp reduction(+:sums)
}

// A cell's upper and right vertices may belong to the next node.
static void exchange_velocity(FIELD(u), FIELD(v)) {
#pragma xmp align [j][i] with t[j][i], shadow [2][2] :: u, v
  begin_exchange();
#pragma xmp reflect (u, v) width(0:1, 0:1) ACC
  end_exchange();
}

static void exchange_for_viscosity(FIELD(pressure), FIELD(u), FIELD(v)) {
#pragma xmp align [j][i] with t[j][i], shadow [2][2] :: pressure, u, v
  begin_exchange();
#pragma xmp reflect (pressure, u, v) width(1, 1) ACC
  end_exchange();
}

static void exchange_for_acceleration(FIELD(density), FIELD(pressure), FIELD(viscosity)) {
#pragma xmp align [j][i] with t[j][i], shadow [2][2] :: density, pressure, viscosity
  begin_exchange();
#pragma xmp reflect (density, pressure, viscosity) width(1, 1) ACC
  end_exchange();
}

static void exchange_for_remap(FIELD(density), FIELD(energy), FIELD(x_flux), FIELD(y_flux)) {
#pragma xmp align [j][i] with t[j][i], shadow [2][2] :: density, energy, x_flux, y_flux
  begin_exchange();
#pragma xmp reflect (density, energy, x_flux, y_flux) ACC
  end_exchange();
}

static void exchange_for_momentum(struct direction along, bool first_sweep, FIELD(density),
                                  FIELD(energy), FIELD(u), FIELD(v), FIELD(mass_flux)) {
#pragma xmp align [j][i] with t[j][i], shadow [2][2] :: density, energy, u, v, mass_flux
  (void)along;
  begin_exchange();
  if (first_sweep) {
#pragma xmp reflect (density, energy, u, v, mass_flux) ACC
  } else {
#pragma xmp reflect (density, u, v, mass_flux) ACC
  }
  end_exchange();
}

#ifdef _XCALABLEMP
// The nodes at the walls own the ghosts beyond them too.
static void map_axis(int cells, int parts, int map[parts]) {
  int last = 0;
  for (int part = 0; part < parts; part++) {
    map[part] = share_of_cells(cells, parts, part).count;
    last = map[part] > 0 ? part : last;
  }
  map[0] += FIRST;
  map[last] += MARGIN - FIRST;
}

static void distribute_mesh(const struct deck *deck) {
  int x_parts, y_parts;
  xmp_nodes_size(xmp_desc_of(p), 1, &x_parts);
  xmp_nodes_size(xmp_desc_of(p), 2, &y_parts);
  int x_map[x_parts], y_map[y_parts];
  map_axis(deck->x_cells, x_parts, x_map);
  map_axis(deck->y_cells, y_parts, y_map);
#pragma xmp template_fix [gblock(y_map)][gblock(x_map)] t[ROWS][COLUMNS]
}
#endif

int main(int argc, char **argv) {
  start_program("hydro", xmpc_node_num());
  if (explained_usage(argc, argv, usage))
    return 0;
  const struct deck *deck = load_deck(argc, argv);
  set_mesh(deck, (struct range){0, deck->y_cells}, (struct range){0, deck->x_cells});
#ifdef _XCALABLEMP
  distribute_mesh(deck);
#endif
  simulate(deck);
  return 0;
}
