// What every example needs, with or without XcalableMP or MPI: messages from one rank, checked
// arguments, a clock, and the lines that the comparison runner reads. Nothing here communicates.
#pragma once

#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const char *program_name;
static int program_rank;
// Only on request, because work that a compiler has put off must be done before a clock is read.
static bool times_exchanges;

static inline void start_program(const char *name, int rank) {
  program_name = name;
  program_rank = rank;
  const char *request = getenv("TIME_EXCHANGES");
  times_exchanges = request && strcmp(request, "1") == 0;
}

// Prints one line from the first rank.
__attribute__((format(printf, 1, 2))) static inline void say(const char *format, ...) {
  if (program_rank != 0)
    return;
  va_list arguments;
  va_start(arguments, format);
  vprintf(format, arguments);
  va_end(arguments);
  putchar('\n');
  fflush(stdout);
}

// Ends the job. Ranks mostly fail alike, so the others leave the first one time to say why; they
// speak only if the launcher has not stopped them by then.
__attribute__((noreturn, format(printf, 1, 2))) static inline void fail(const char *format, ...) {
  if (program_rank != 0)
    sleep(5);
  va_list arguments;
  va_start(arguments, format);
  fprintf(stderr, "%s: ", program_name);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fputc('\n', stderr);
  _Exit(EXIT_FAILURE); // exit handlers would wait for the other ranks
}

// Answers --help, and returns whether it was asked for.
static inline bool explained_usage(int argc, char **argv, const char *usage) {
  for (int at = 1; at < argc; at++)
    if (strcmp(argv[at], "--help") == 0) {
      say("%s", usage);
      return true;
    }
  return false;
}

static inline int parse_count(const char *what, const char *text, int least, int most) {
  char *end;
  const long value = strtol(text, &end, 10);
  if (end == text || *end != '\0' || value < least || value > most)
    fail("%s must be a whole number from %d to %d, not '%s'", what, least, most, text);
  return (int)value;
}

static inline double parse_number(const char *what, const char *text, double least, double most) {
  char *end;
  const double value = strtod(text, &end);
  if (end == text || *end != '\0' || !(value >= least && value <= most))
    fail("%s must be a number from %g to %g, not '%s'", what, least, most, text);
  return value;
}

static inline void *allocate_rows(size_t rows, size_t row_bytes) {
  void *memory = calloc(rows, row_bytes);
  if (!memory)
    fail("cannot allocate %zu rows of %zu bytes", rows, row_bytes);
  return memory;
}

// One element's share of a checksum. The shares add up to the same number in any order, and any
// changed bit or misplaced element changes that number.
static inline uint64_t checksum_term(uint64_t position, double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  bits += position * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31);
}

static inline double wall_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// The time that this rank has spent in halo exchanges, waiting for its neighbours included.
static double exchange_seconds;

static inline void begin_exchange(void) {
  if (times_exchanges)
    exchange_seconds -= wall_seconds();
}

static inline void end_exchange(void) {
  if (times_exchanges)
    exchange_seconds += wall_seconds();
}

// One line of the kernel's summary of this rank's memory. NaN where the system does not say.
static inline double mebibytes_of(const char *heading) {
  double kibibytes = NAN;
  FILE *file = fopen("/proc/self/smaps_rollup", "r");
  if (!file)
    return kibibytes;
  for (char line[256]; fgets(line, sizeof line, file);)
    if (strncmp(line, heading, strlen(heading)) == 0)
      kibibytes = strtod(line + strlen(heading), NULL);
  fclose(file);
  return kibibytes / 1024;
}

// This rank's resident memory, in which a shared page is divided among those that map it.
static inline double resident_mebibytes(void) { return mebibytes_of("Pss:"); }

static inline void say_costs(double seconds, double mean_exchange_seconds, double mebibytes) {
  say("total seconds: %.6f", seconds);
  say("exchange seconds: %.6f", mean_exchange_seconds);
  say("MiB per rank: %.1f", mebibytes);
  const double huge = mebibytes_of("AnonHugePages:") + mebibytes_of("ShmemPmdMapped:");
  say("percent in huge pages: %.0f", 100 * huge / mebibytes_of("Rss:"));
}
