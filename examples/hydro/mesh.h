// The staggered mesh, and what the kernels ask of the program that includes them.
//
// Density, energy, pressure and viscosity live in cells, velocities at vertices, and fluxes on
// faces. Vertex [j][i] is the lower left corner of cell [j][i], and the faces [j][i] are its left
// side and its bottom. All fields have one shape, with two ghost layers beyond each wall:
//
//   subscript   0  1 | FIRST ... x_end - 1 | x_end  x_end + 1  x_end + 2
//   cells      ghosts|      the mesh       |     ghosts         unused
//   vertices   ghosts|      the mesh, up to  x_end |      ghosts
//
// The kernels are serial C with directives. xmpcc divides them over the whole mesh; the MPI twin
// ignores the directives and runs them on its tile, as CloverLeaf does. Where a loop's range
// reaches past the cells, `expand` takes it equally far past each node's block.
#pragma once

#include "../support/device.h"
#include "../support/program.h"
#include "../support/range.h"

enum { FIRST = 2, GHOSTS = 2, MARGIN = 5 }; // an axis of n cells has n + MARGIN subscripts

static int x_end, y_end;

static struct {
  double dx, dy, volume;
  int x_offset, y_offset;        // from a subscript to the number of the cell in the whole mesh
  bool bottom, top, left, right; // which sides are walls
} mesh;

#define ROWS (y_end + GHOSTS + 1)
#define COLUMNS (x_end + GHOSTS + 1)
#define FIELD(name) double name[restrict ROWS][COLUMNS]

#pragma xmp nodes p[*][*]
#pragma xmp template t[:][:]
#pragma xmp distribute t[gblock(*)][gblock(*)] onto p

// Even shares of at least three cells, which is how far the rules at a wall read. Parts that would
// have fewer get none.
static inline struct range share_of_cells(int cells, int parts, int part) {
  const int most = cells < 3 ? 1 : cells / 3, used = parts < most ? parts : most;
  if (part >= used)
    return (struct range){cells, 0};
  const int first = (int)((long long)cells * part / used);
  return (struct range){first, (int)((long long)cells * (part + 1) / used) - first};
}

// A sweep's direction, as the step from one cell to the next.
struct direction {
  int dj, di;
};

// The including program defines the rest. All are collective, and the exchanges fill corners too.
static void *new_field(void);
static double least_of_all(double value);
static void sum_over_all(int count, double sums[count]);
static void exchange_velocity(FIELD(u), FIELD(v));
static void exchange_for_viscosity(FIELD(pressure), FIELD(u), FIELD(v));
static void exchange_for_acceleration(FIELD(density), FIELD(pressure), FIELD(viscosity));
static void exchange_for_remap(FIELD(density), FIELD(energy), FIELD(x_flux), FIELD(y_flux));
// The energy travels only if another sweep follows.
static void exchange_for_momentum(struct direction along, bool first_sweep, FIELD(density),
                                  FIELD(energy), FIELD(u), FIELD(v), FIELD(mass_flux));

// These compile to single vector instructions, as fmin and fmax do not.
DEVICE_FUNCTION
static inline double lesser(double a, double b) { return a < b ? a : b; }
DEVICE_FUNCTION
static inline double greater(double a, double b) { return a > b ? a : b; }
