// What a run reports: the field summary, and pictures for VisIt or ParaView.
#pragma once

#include "deck.h"
#include "lagrange.h"

#include <errno.h>
#include <limits.h>

static void say_summary_heading(void) {
  say("%7s %13s %13s %13s %13s %13s %13s %13s %13s", "step", "time", "volume", "mass", "density",
      "pressure", "internal", "kinetic", "total energy");
}

// Collective. Prints one line of sums over the mesh, and returns the kinetic energy.
static double summarize(const struct deck *deck, int step, double time, FIELD(density),
                        FIELD(energy), FIELD(u), FIELD(v)) {
#pragma xmp align [j][i] with t[j][i], shadow [2][2] :: density, energy, u, v
  double mass = 0, internal = 0, kinetic = 0;
#pragma xmp loop on t[j][i]
  KERNEL(reduction(+ : mass, internal, kinetic))
  for (int j = FIRST; j < y_end; j++)
    KERNEL_ROW(reduction(+ : mass, internal, kinetic))
    for (int i = FIRST; i < x_end; i++) {
#define SPEED2(j, i) (u[j][i] * u[j][i] + v[j][i] * v[j][i])
      const double corners =
          SPEED2(j, i) + SPEED2(j, i + 1) + SPEED2(j + 1, i) + SPEED2(j + 1, i + 1);
      mass += density[j][i];
      internal += density[j][i] * energy[j][i];
      kinetic += density[j][i] * corners / 8;
    }
  double sums[] = {mass * mesh.volume, internal * mesh.volume, kinetic * mesh.volume};
  sum_over_all(3, sums);
  mass = sums[0];
  internal = sums[1];
  kinetic = sums[2];

  const double volume = mesh.volume * deck->x_cells * deck->y_cells;
  say("%7d %13.6e %13.6e %13.6e %13.6e %13.6e %13.6e %13.6e %13.6e", step, time, volume, mass,
      mass / volume, (GAMMA - 1) * internal / volume, internal, kinetic, internal + kinetic);
  if (!isfinite(internal + kinetic))
    fail("the flow has become unstable by step %d", step);
  return kinetic;
}

static void write_cells(FILE *file, const char *name, FIELD(f)) {
#pragma xmp align [j][i] with t[j][i], shadow [2][2] :: f
  FETCH(f)
  fprintf(file, "SCALARS %s double\nLOOKUP_TABLE default\n", name);
#pragma xmp loop on t[j][i]
  for (int j = FIRST; j < y_end; j++)
    for (int i = FIRST; i < x_end; i++)
      fprintf(file, "%.17g\n", f[j][i]);
}

// Each rank writes its own cells to hydro.STEP.RANK.vtk, which appears only once it is complete.
static void write_picture(const struct deck *deck, int step, void *density, void *energy) {
  int bottom = INT_MAX, top = 0, left = INT_MAX, right = 0;
#pragma xmp loop on t[j][i]
  for (int j = FIRST; j < y_end; j++)
    for (int i = FIRST; i < x_end; i++) {
      bottom = j < bottom ? j : bottom;
      left = i < left ? i : left;
      top = j + 1;
      right = i + 1;
    }
  if (top == 0)
    return;

  char path[64], draft[80];
  snprintf(path, sizeof path, "hydro.%06d.%d.vtk", step, program_rank);
  snprintf(draft, sizeof draft, "%s.part", path);
  FILE *file = fopen(draft, "w");
  if (!file)
    fail("cannot write %s: %s", path, strerror(errno));
  fprintf(file,
          "# vtk DataFile Version 3.0\nhydro\nASCII\nDATASET STRUCTURED_POINTS\n"
          "DIMENSIONS %d %d 1\nORIGIN %.17g %.17g 0\nSPACING %.17g %.17g 1\nCELL_DATA %lld\n",
          right - left + 1, top - bottom + 1, deck->xmin + (left + mesh.x_offset) * mesh.dx,
          deck->ymin + (bottom + mesh.y_offset) * mesh.dy, mesh.dx, mesh.dy,
          (long long)(right - left) * (top - bottom));
  write_cells(file, "density", density);
  write_cells(file, "energy", energy);
  const bool incomplete = ferror(file);
  if (fclose(file) != 0 || incomplete || rename(draft, path) != 0) {
    const int cause = errno;
    remove(draft);
    fail("cannot write %s: %s", path, strerror(cause));
  }
}

// CloverLeaf's test problems are known by their final kinetic energy.
static void say_verdict(int problem, double kinetic) {
  static const double known[] = {1.82280367310258, 1.19316898756307, 2.58984003503994,
                                 0.307475452287895, 4.85350315783719};
  const double deviation = fabs(kinetic / known[problem - 1] - 1);
  say("test problem %d is within %.1e of its known answer: %s", problem, deviation,
      deviation < 1e-5 ? "PASSED" : "NOT PASSED");
}
