// A climate model's dynamical core: columns of levels, in blocks over a doubly periodic plane.
// Builds with xmpcc, and with any C compiler as a serial program. dynamics.h has the equations.
#include "../support/annotated.h"
#include "experiment.h"

static int nx, ny, nz;

#define FIELD(name) double name[restrict ny][nx][nz + 2 * HALO]

#if defined _XCALABLEMP && !defined _XMP_AUTO_REFLECT
#define NEIGHBOR(i, d, n) ((i) + (d)) // beyond the ends lies the periodic shadow
#else
#define NEIGHBOR(i, d, n) (((i) + (d) + (n)) % (n))
#endif

#pragma xmp nodes p[*][*]
#pragma xmp template t[:][:]
#pragma xmp distribute t[block][block] onto p

#define NAMES(suffix) rho##suffix, u##suffix, v##suffix, w##suffix, b##suffix

#include "files.h"

static void *new_field(void) {
  double (*field)[nx][nz + 2 * HALO];
#pragma xmp align [j][i][*] with t[j][i], shadow [HALO][HALO][0] :: field
  field = ALLOCATE(field, ny, nx, nz + 2 * HALO);
  return field;
}

static void initialize(const struct experiment *run, STATE()) {
#pragma xmp align [j][i][*] with t[j][i], shadow [HALO][HALO][0] :: NAMES()
#pragma xmp loop on t[j][i]
#pragma omp parallel for
  for (int j = 0; j < ny; j++)
    for (int i = 0; i < nx; i++)
      initialize_column(run, j, i, COLUMN());
}

static void move_to_device(STATE()) {
#pragma xmp align [j][i][*] with t[j][i], shadow [HALO][HALO][0] :: NAMES()
  TO_DEVICE(NAMES())
}

static void stage(struct weights weights, double h, STATE(_start), STATE(), STATE(_next)) {
#pragma xmp align [j][i][*] with t[j][i], shadow [HALO][HALO][0] :: \
    NAMES(_start), NAMES(), NAMES(_next)
  begin_exchange();
#pragma xmp reflect (rho, u, v, w, b) width(/periodic/HALO, /periodic/HALO, 0) orthogonal ACC
  end_exchange();

#pragma xmp loop on t[j][i]
  COLUMNS_KERNEL(firstprivate(weights))
  for (int j = 0; j < ny; j++)
    for (int i = 0; i < nx; i++) {
      KERNEL_COLUMN
      for (int k = HALO; k < HALO + nz; k++)
        ADVANCE_CELL(h)
      mirror_at_lids(COLUMN(_next), nz);
    }
}

// The same stage, with the columns that need no halo computed while it travels.
static void overlapped_stage(struct weights weights, double h, STATE(_start), STATE(),
                             STATE(_next)) {
#pragma xmp align [j][i][*] with t[j][i], shadow [HALO][HALO][0] :: \
    NAMES(_start), NAMES(), NAMES(_next)
  begin_exchange();
#pragma xmp reflect (rho, u, v, w, b) width(/periodic/HALO, /periodic/HALO, 0) orthogonal \
    async(1) ACC
  end_exchange();

#pragma xmp loop on t[j][i] expand(-HALO, -HALO)
  COLUMNS_KERNEL(firstprivate(weights))
  for (int j = 0; j < ny; j++)
    for (int i = 0; i < nx; i++) {
      KERNEL_COLUMN
      for (int k = HALO; k < HALO + nz; k++)
        ADVANCE_CELL(h)
      mirror_at_lids(COLUMN(_next), nz);
    }

  begin_exchange();
#pragma xmp wait_async (1)
  end_exchange();

#ifdef _XCALABLEMP // in serial C the loop above has left nothing over
#pragma xmp loop on t[j][i] margin(-HALO, -HALO)
  COLUMNS_KERNEL(firstprivate(weights))
  for (int j = 0; j < ny; j++)
    for (int i = 0; i < nx; i++) {
      KERNEL_COLUMN
      for (int k = HALO; k < HALO + nz; k++)
        ADVANCE_CELL(h)
      mirror_at_lids(COLUMN(_next), nz);
    }
#endif
}

static void assess(const struct experiment *run, STATE()) {
#pragma xmp align [j][i][*] with t[j][i], shadow [HALO][HALO][0] :: NAMES()
  FETCH(NAMES())
  double sums[SUMS] = {0};
  uint64_t checksum = 0;
#pragma xmp loop on t[j][i] reduction(+:sums, checksum)
  for (int j = 0; j < ny; j++)
    for (int i = 0; i < nx; i++)
      checksum += assess_column(run, j, i, COLUMN(), sums);
  say_assessment(run, sums, checksum);
}

#define TAKE_STAGES(stage)                                                                         \
  for (int s = 0; s < STAGES; s++)                                                                 \
  stage(run->weights, stage_fraction[s] * run->dt, FIELDS_OF(states[0]),                           \
        FIELDS_OF(states[stage_input[s]]), FIELDS_OF(states[stage_output[s]]))

static void take_step(const struct experiment *run, struct state states[STATES]) {
  if (run->overlap)
    TAKE_STAGES(overlapped_stage);
  else
    TAKE_STAGES(stage);
  accept_step(states);
}

int main(int argc, char **argv) {
  start_program("climate", xmpc_node_num());
  if (explained_usage(argc, argv, usage)) {
    say("%s", output_usage);
    return 0;
  }
  struct output output = take_output_options(&argc, argv);
  const struct experiment run = read_experiment(argc, argv);
  say_experiment(&run);
  nx = run.nx;
  ny = run.ny;
  nz = run.nz;
#pragma xmp template_fix t[ny][nx]

  static struct state states[STATES];
  for (int s = 0; s < STATES; s++) {
    states[s] = (struct state){new_field(), new_field(), new_field(), new_field(), new_field()};
    initialize(&run, FIELDS_OF(states[s]));
  }
  start_output(&output, &run, states[0]);
  for (int s = 0; s < STATES; s++)
    move_to_device(FIELDS_OF(states[s]));

  const double start = start_timing();
  for (int step = output.first_step + 1; step <= run.steps; step++) {
    take_step(&run, states);
    say_progress(&run, step);
    write_output(&output, &run, step, states[0]);
  }
  finish_timing(start);
  assess(&run, FIELDS_OF(states[0]));
  return 0;
}
