// The climate model's options for history, checkpoints and restarts. Never communicates.
#pragma once

#include "../support/program.h"

#include <sys/stat.h>

#ifdef _XCALABLEMP
#include <xmp_config.h>
#else
#define XMP_HAS_NETCDF 0
#endif

struct output {
  const char *history, *checkpoint, *restart; // each null unless asked for
  int history_every, checkpoint_every;        // in steps
  int first_step;                             // from which this job starts
  int first_recorded_step;                    // of the history's record 0
};

static const char output_usage[] =
    "  --history FILE [--history-every N]\n"
    "                  write the fields as NetCDF at every Nth step (default 10)\n"
    "  --checkpoint FILE [--checkpoint-every N]\n"
    "                  save the state at every Nth step (default 1000) and at the last\n"
    "  --restart FILE  go on from this checkpoint until step STEPS";

static inline const char *parse_file_name(const char *option, const char *text) {
  if (!XMP_HAS_NETCDF)
    fail("%s needs a build by xmpcc with PnetCDF (libpnetcdf-dev)", option);
  if (*text == '\0' || strncmp(text, "--", 2) == 0)
    fail("%s must be followed by the name of a file", option);
  return text;
}

// Returns the file's own name, and describes its folder, since the file may not exist yet.
static inline const char *locate(const char *path, struct stat *folder) {
  const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
  char prefix[name - path + sizeof "."];
  snprintf(prefix, sizeof prefix, "%.*s.", (int)(name - path), path);
  return stat(prefix, folder) == 0 ? name : NULL;
}

static inline bool is_same_file(const char *first, const char *second) {
  struct stat a, b;
  const char *first_name = locate(first, &a), *second_name = locate(second, &b);
  return first_name && second_name && strcmp(first_name, second_name) == 0 &&
         a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

// Takes its options out of the command line.
static inline struct output take_output_options(int *argc, char **argv) {
  struct output output = {.history_every = 10, .checkpoint_every = 1000};
  int kept = 1;
  for (int at = 1; at < *argc; at += 2) {
    const char *option = argv[at], *value = at + 1 < *argc ? argv[at + 1] : "";
    if (strcmp(option, "--history") == 0)
      output.history = parse_file_name(option, value);
    else if (strcmp(option, "--checkpoint") == 0)
      output.checkpoint = parse_file_name(option, value);
    else if (strcmp(option, "--restart") == 0)
      output.restart = parse_file_name(option, value);
    else if (strcmp(option, "--history-every") == 0)
      output.history_every = parse_count(option, value, 1, 1000000000);
    else if (strcmp(option, "--checkpoint-every") == 0)
      output.checkpoint_every = parse_count(option, value, 1, 1000000000);
    else
      argv[kept++] = argv[at--]; // the next word is not its value
  }
  *argc = kept;
  if (output.history && output.checkpoint && is_same_file(output.history, output.checkpoint))
    fail("the history and the checkpoint cannot both be '%s'", output.history);
  return output;
}
