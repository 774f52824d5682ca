// The climate model's history and checkpoints, as NetCDF files that follow the CF conventions.
// docs/netcdf.md describes both. Everything here is collective.
//
// The program declares nx, ny, nz, FIELD and the template t before it includes this.
#pragma once

#include "experiment.h"
#include "output.h"

#if XMP_HAS_NETCDF
#include <xmp_netcdf.h>

// Raise it with any change to what a checkpoint holds or means.
enum { CHECKPOINT_VERSION = 1 };

struct quantity {
  const char *name, *long_name, *standard_name, *units;
};

enum { FIELDS = 5 };
static const struct quantity quantities[FIELDS] = { // in the order of FIELDS_OF
    {"rho", "density", "air_density", "kg m-3"},
    {"u", "wind along x", "x_wind", "m s-1"},
    {"v", "wind along y", "y_wind", "m s-1"},
    {"w", "upward wind", "upward_air_velocity", "m s-1"},
    {"b", "buoyancy", NULL, "m s-2"}};

static void define_variable(xmp_nc_t *file, struct quantity quantity, const char *dimensions) {
  xmp_nc_variable(file, quantity.name, XMP_NC_DOUBLE, dimensions);
  xmp_nc_set_text(file, quantity.name, "long_name", quantity.long_name);
  if (quantity.standard_name)
    xmp_nc_set_text(file, quantity.name, "standard_name", quantity.standard_name);
  xmp_nc_set_text(file, quantity.name, "units", quantity.units);
}

static void define_axis(xmp_nc_t *file, const char *axis, long long length,
                        struct quantity coordinate) {
  xmp_nc_dimension(file, coordinate.name, length);
  define_variable(file, coordinate, coordinate.name);
  xmp_nc_set_text(file, coordinate.name, "axis", axis);
}

static void write_cell_centres(xmp_nc_t *file, const char *name, int cells, double length) {
  double *centres = malloc(cells * sizeof *centres);
  if (!centres)
    fail("cannot allocate %d coordinates", cells);
  for (int i = 0; i < cells; i++)
    centres[i] = (i + 0.5) * length / cells;
  xmp_nc_write_values(file, name, XMP_NC_WHOLE, centres, cells);
  free(centres);
}

// Defines what both kinds of file have, and writes the coordinates.
static void describe_experiment(xmp_nc_t *file, const struct experiment *run) {
  xmp_nc_set_text(file, XMP_NC_GLOBAL, "Conventions", "CF-1.8");
  xmp_nc_set_text(file, XMP_NC_GLOBAL, "title", "Sound and gravity waves in a periodic box");
  xmp_nc_set_text(file, XMP_NC_GLOBAL, "source", "Penumbra's climate example");
  xmp_nc_set_number(file, XMP_NC_GLOBAL, "amplitude", XMP_NC_DOUBLE, run->amplitude);

  define_axis(file, "T", XMP_NC_UNLIMITED,
              (struct quantity){"time", "time", "time", "seconds since 2000-01-01 00:00:00"});
  define_axis(file, "Y", ny, (struct quantity){"y", "y", "projection_y_coordinate", "m"});
  define_axis(file, "X", nx, (struct quantity){"x", "x", "projection_x_coordinate", "m"});
  define_axis(file, "Z", nz, (struct quantity){"z", "height", "height", "m"});
  xmp_nc_set_text(file, "time", "calendar", "standard");
  xmp_nc_set_text(file, "z", "positive", "up");
  for (int f = 0; f < FIELDS; f++)
    define_variable(file, quantities[f], "time y x z");

  write_cell_centres(file, "y", ny, BOX_WIDTH);
  write_cell_centres(file, "x", nx, BOX_WIDTH);
  write_cell_centres(file, "z", nz, BOX_HEIGHT);
}

// The cells of a field that are stored: all but the mirrored levels.
static xmp_range_t *between_lids(void) {
  xmp_range_t *range = xmp_allocate_range(3);
  xmp_set_range(range, 1, 0, ny, 1);
  xmp_set_range(range, 2, 0, nx, 1);
  xmp_set_range(range, 3, HALO, nz, 1);
  return range;
}

static void write_field(xmp_nc_t *file, const char *name, int record, FIELD(field)) {
#pragma xmp align [j][i][*] with t[j][i], shadow [HALO][HALO][0] :: field
  FETCH(field)
  xmp_range_t *cells = between_lids();
  xmp_nc_write(file, name, record, xmp_desc_of(field), cells);
  xmp_free_range(cells);
}

static void read_field(xmp_nc_t *file, const char *name, FIELD(field)) {
#pragma xmp align [j][i][*] with t[j][i], shadow [HALO][HALO][0] :: field
  xmp_range_t *cells = between_lids();
  xmp_nc_read(file, name, 0, xmp_desc_of(field), cells);
  xmp_free_range(cells);
}

static void mirror_columns(STATE()) {
#pragma xmp align [j][i][*] with t[j][i], shadow [HALO][HALO][0] :: NAMES()
#pragma xmp loop on t[j][i]
  for (int j = 0; j < ny; j++)
    for (int i = 0; i < nx; i++)
      mirror_at_lids(COLUMN(), nz);
}

// The time goes last, so a record that has its time is complete.
static void write_record(xmp_nc_t *file, int record, double time, struct state state) {
  void *const fields[FIELDS] = {FIELDS_OF(state)};
  for (int f = 0; f < FIELDS; f++)
    write_field(file, quantities[f].name, record, fields[f]);
  xmp_nc_write_values(file, "time", record, &time, 1);
}

// The library has said why, perhaps on another rank.
static void close_or_fail(xmp_nc_t *file, const char *action, const char *path) {
  if (xmp_nc_close(file) != 0) {
#pragma xmp barrier
    fail("cannot %s '%s'", action, path);
  }
}

static double global_number(xmp_nc_t *file, const char *path, const char *name) {
  double number = 0;
  if (xmp_nc_get_number(file, XMP_NC_GLOBAL, name, &number) != 0)
    close_or_fail(file, "use", path);
  return number;
}

static void require_number(xmp_nc_t *file, const char *path, const char *name, double wanted) {
  const double number = global_number(file, path, name);
  if (number != wanted)
    fail("'%s' has %s %.15g, but this run needs %.15g", path, name, number, wanted);
}

static int global_step(xmp_nc_t *file, const char *path, const char *name, int latest) {
  const double step = global_number(file, path, name);
  if (!(step >= 0 && step <= latest && step == floor(step)))
    fail("'%s' has %s %.15g, but this run needs one from 0 to %d", path, name, step, latest);
  return (int)step;
}

static void write_checkpoint(const char *path, const struct experiment *run, int step,
                             struct state state) {
  xmp_nc_t *file = xmp_nc_open(path, "w");
  xmp_nc_set_number(file, XMP_NC_GLOBAL, "checkpoint_version", XMP_NC_INT, CHECKPOINT_VERSION);
  xmp_nc_set_number(file, XMP_NC_GLOBAL, "step", XMP_NC_INT, step);
  describe_experiment(file, run);
  write_record(file, 0, step * run->dt, state);
  close_or_fail(file, "write the checkpoint", path);
  say("saved step %d in %s", step, path);
}

// Returns the checkpoint's step.
static int read_checkpoint(const char *path, const struct experiment *run, struct state state) {
  xmp_nc_t *file = xmp_nc_open(path, "r");
  require_number(file, path, "checkpoint_version", CHECKPOINT_VERSION);
  require_number(file, path, "amplitude", run->amplitude);
  const int step = global_step(file, path, "step", run->steps);
  void *const fields[FIELDS] = {FIELDS_OF(state)};
  for (int f = 0; f < FIELDS; f++)
    read_field(file, quantities[f].name, fields[f]);
  close_or_fail(file, "restart from", path);
  mirror_columns(FIELDS_OF(state));
  say("restarted from step %d of %s", step, path);
  return step;
}

// A restart goes on with the history that it finds. Returns the step of record 0.
static int start_history(const struct output *output, const struct experiment *run) {
  const char *path = output->history;
  const int every = output->history_every;
  int first = (output->first_step + every - 1) / every * every;
  bool continues = output->restart && access(path, F_OK) == 0;
#pragma xmp bcast (continues)
  xmp_nc_t *file = xmp_nc_open(path, continues ? "r" : "w");
  if (continues) {
    require_number(file, path, "steps_per_record", every);
    require_number(file, path, "amplitude", run->amplitude);
    first = global_step(file, path, "first_step", first);
  } else {
    xmp_nc_set_number(file, XMP_NC_GLOBAL, "first_step", XMP_NC_INT, first);
    xmp_nc_set_number(file, XMP_NC_GLOBAL, "steps_per_record", XMP_NC_INT, every);
    describe_experiment(file, run);
  }
  close_or_fail(file, "start the history", path);
  return first;
}

// Writes what is due after a step. The history goes first, so a restart never finds a gap in it,
// and is closed in between, so it can be read while the model runs.
static void write_output(const struct output *output, const struct experiment *run, int step,
                         struct state state) {
  if (output->history && step % output->history_every == 0) {
    const int record = (step - output->first_recorded_step) / output->history_every;
    xmp_nc_t *file = xmp_nc_open(output->history, "r+");
    write_record(file, record, step * run->dt, state);
    close_or_fail(file, "add to the history", output->history);
  }
  const bool is_due = step > output->first_step && step % output->checkpoint_every == 0;
  if (output->checkpoint && (is_due || step == run->steps))
    write_checkpoint(output->checkpoint, run, step, state);
}

// Replaces the initial state by a checkpoint's, if asked to, and writes what is due at the start.
static void start_output(struct output *output, const struct experiment *run, struct state state) {
  if (output->restart)
    output->first_step = read_checkpoint(output->restart, run, state);
  if (output->history)
    output->first_recorded_step = start_history(output, run);
  write_output(output, run, output->first_step, state);
}

#else // take_output_options has refused every option that names a file
#define start_output(output, run, state) ((void)0)
#define write_output(output, run, step, state) ((void)0)
#endif
