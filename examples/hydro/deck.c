#include "deck.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum value_kind { NO_VALUE, IGNORED_COUNT, COUNT, REAL, NOT_NEGATIVE, POSITIVE, GEOMETRY };

struct keyword {
  const char *name;
  enum value_kind kind;
  size_t offset;
  int least, most; // of a count
};

#define DECK(member, ...) {#member, .offset = offsetof(struct deck, member), .kind = __VA_ARGS__}
#define STATE(member, type) {#member, type, .offset = offsetof(struct gas_state, member)}

// The last six tune the original program and do not change its answer.
static const struct keyword deck_keywords[] = {
    DECK(x_cells, COUNT, .least = 2, .most = 100000000),
    DECK(y_cells, COUNT, .least = 2, .most = 100000000),
    DECK(xmin, REAL),
    DECK(xmax, REAL),
    DECK(ymin, REAL),
    DECK(ymax, REAL),
    DECK(initial_timestep, POSITIVE),
    DECK(max_timestep, POSITIVE),
    DECK(timestep_rise, POSITIVE),
    DECK(end_time, NOT_NEGATIVE),
    DECK(end_step, COUNT, .most = INT_MAX),
    DECK(summary_frequency, COUNT, .most = INT_MAX),
    DECK(visit_frequency, COUNT, .most = INT_MAX),
    DECK(test_problem, COUNT, .most = 5),
    {"tiles_per_chunk", IGNORED_COUNT, .most = INT_MAX},
    {"tiles_per_problem", IGNORED_COUNT, .most = INT_MAX},
    {"profiler_on", .kind = NO_VALUE},
    {"use_fortran_kernels", .kind = NO_VALUE},
    {"use_c_kernels", .kind = NO_VALUE},
    {"use_oa_kernels", .kind = NO_VALUE},
    {0}};

static const struct keyword state_keywords[] = {STATE(density, POSITIVE),
                                                STATE(energy, NOT_NEGATIVE),
                                                STATE(xvel, REAL),
                                                STATE(yvel, REAL),
                                                STATE(geometry, GEOMETRY),
                                                STATE(xmin, REAL),
                                                STATE(xmax, REAL),
                                                STATE(ymin, REAL),
                                                STATE(ymax, REAL),
                                                STATE(radius, NOT_NEGATIVE),
                                                {0}};

enum section { BEFORE, INSIDE, AFTER };

struct reader {
  const char *path;
  struct deck *deck;
  struct deck_error *error;
  enum section section;
  int line;
  int x_bounds_line, y_bounds_line;
  char *rest; // of the line
};

// Returns false, so that a caller can return its result.
__attribute__((format(printf, 2, 3))) static bool reject(const struct reader *reader,
                                                         const char *format, ...) {
  char cause[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  struct deck_error *error = reader->error;
  if (reader->line > 0)
    snprintf(error->message, sizeof error->message, "%s:%d: %s", reader->path, reader->line, cause);
  else
    snprintf(error->message, sizeof error->message, "%s: %s", reader->path, cause);
  return false;
}

// The empty string at the end of the line.
static const char *next_word(struct reader *reader) {
  static const char blanks[] = " \t\r\n\f\v=,";
  char *word = reader->rest + strspn(reader->rest, blanks);
  reader->rest = word + strcspn(word, blanks);
  if (*reader->rest != '\0')
    *reader->rest++ = '\0';
  return word;
}

static bool read_count(struct reader *reader, const struct keyword *key, int *count) {
  const char *word = next_word(reader);
  char *end;
  const long long value = strtoll(word, &end, 10);
  if (end == word || *end != '\0' || value < key->least || value > key->most)
    return reject(reader, "%s needs a whole number from %d to %d, not '%s'", key->name, key->least,
                  key->most, word);
  *count = (int)value;
  return true;
}

static bool read_real(struct reader *reader, const struct keyword *key, double *real) {
  const char *word = next_word(reader);
  char digits[128], *end;
  const bool decimal = snprintf(digits, sizeof digits, "%s", word) < (int)sizeof digits &&
                       word[strspn(word, "0123456789+-.eEdD")] == '\0';
  char *fortran_exponent = strpbrk(digits, "dD");
  if (fortran_exponent)
    *fortran_exponent = 'e';
  *real = strtod(digits, &end);
  if (!decimal || end == digits || *end != '\0' || !isfinite(*real))
    return reject(reader, "%s needs a number, not '%s'", key->name, word);
  if (key->kind == POSITIVE && *real <= 0)
    return reject(reader, "%s must be above 0, not %s", key->name, word);
  if (key->kind == NOT_NEGATIVE && *real < 0)
    return reject(reader, "%s must be at least 0, not %s", key->name, word);
  return true;
}

static bool read_geometry(struct reader *reader, enum geometry *geometry) {
  static const char *const names[] = {
      [RECTANGLE] = "rectangle", [CIRCLE] = "circle", [POINT] = "point"};
  const char *word = next_word(reader);
  for (*geometry = RECTANGLE; *geometry <= POINT; ++*geometry)
    if (strcasecmp(word, names[*geometry]) == 0)
      return true;
  return reject(reader, "geometry must be rectangle, circle or point, not '%s'", word);
}

// Reads the value that follows `word` into its member of `object`.
static bool read_setting(struct reader *reader, const char *word, const struct keyword *key,
                         void *object) {
  while (key->name && strcasecmp(word, key->name) != 0)
    key++;
  if (!key->name)
    return reject(reader, "unknown word '%s'", word);
  void *member = (char *)object + key->offset;
  int ignored;
  switch (key->kind) {
  case NO_VALUE:
    return true;
  case IGNORED_COUNT:
    return read_count(reader, key, &ignored);
  case COUNT:
    return read_count(reader, key, member);
  case GEOMETRY:
    return read_geometry(reader, member);
  default:
    return read_real(reader, key, member);
  }
}

static bool read_state(struct reader *reader) {
  static const struct keyword numbering = {"state", COUNT, .least = 1, .most = MAX_STATES};
  int number = 0;
  if (!read_count(reader, &numbering, &number))
    return false;
  struct gas_state *state = &reader->deck->states[number];
  if (state->line > 0)
    return reject(reader, "state %d is already defined on line %d", number, state->line);
  state->line = reader->line;
  if (number > reader->deck->last_state)
    reader->deck->last_state = number;

  for (const char *word; *(word = next_word(reader));)
    if (!read_setting(reader, word, state_keywords, state))
      return false;
  if (state->density == 0)
    return reject(reader, "state %d needs a density", number);
  if (number > 1 && state->geometry == RECTANGLE &&
      (state->xmax <= state->xmin || state->ymax <= state->ymin))
    return reject(reader, "the rectangle of state %d needs xmin < xmax and ymin < ymax", number);
  if (number > 1 && state->geometry == CIRCLE && state->radius == 0)
    return reject(reader, "the circle of state %d needs a radius", number);
  return true;
}

static bool is_either(const char *word, const char *one, const char *other) {
  return strcasecmp(word, one) == 0 || strcasecmp(word, other) == 0;
}

static bool read_line(struct reader *reader, char *line) {
  line[strcspn(line, "!;")] = '\0';
  reader->rest = line;
  if (reader->section == BEFORE) {
    if (strcasecmp(next_word(reader), "*clover") != 0)
      return true;
    reader->section = INSIDE;
  }
  for (const char *word; *(word = next_word(reader));) {
    if (strcasecmp(word, "*endclover") == 0) {
      reader->section = AFTER;
      return true;
    }
    if (strcasecmp(word, "state") == 0)
      return read_state(reader);
    if (is_either(word, "xmin", "xmax"))
      reader->x_bounds_line = reader->line;
    if (is_either(word, "ymin", "ymax"))
      reader->y_bounds_line = reader->line;
    if (!read_setting(reader, word, deck_keywords, reader->deck))
      return false;
  }
  return true;
}

static bool read_lines(struct reader *reader, FILE *file) {
  static const char byte_order_mark[] = "\xef\xbb\xbf";
  char *line = NULL;
  size_t capacity = 0;
  bool valid = true;
  for (ssize_t length;
       valid && reader->section != AFTER && (length = getline(&line, &capacity, file)) >= 0;) {
    reader->line++;
    const bool marked = strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0;
    if (strlen(line) != (size_t)length)
      valid = reject(reader, "this is not plain text; save the deck as ASCII or UTF-8");
    else if (line[strcspn(line, "\r") + strspn(line + strcspn(line, "\r"), "\r\n")] != '\0')
      valid = reject(reader, "a carriage return stands inside the line; end lines with LF or CRLF");
    else
      valid = read_line(reader, marked ? line + strlen(byte_order_mark) : line);
  }
  if (valid && ferror(file))
    valid = reject(reader, "%s", strerror(errno));
  free(line);
  return valid;
}

static bool check_bounds(struct reader *reader, int line, char axis, double low, double high) {
  reader->line = line;
  return (low < high && isfinite(high - low)) ||
         reject(reader, "%cmax (%g) must be above %cmin (%g)", axis, high, axis, low);
}

static bool check_whole(struct reader *reader) {
  const struct deck *deck = reader->deck;
  if (reader->section == BEFORE) {
    reader->line = 0;
    return reject(reader, "there is no line '*clover'");
  }
  if (reader->section == INSIDE)
    return reject(reader, "the deck ends without '*endclover'");
  if (deck->states[1].line == 0)
    return reject(reader, "there is no state 1, which fills the mesh");
  return check_bounds(reader, reader->x_bounds_line, 'x', deck->xmin, deck->xmax) &&
         check_bounds(reader, reader->y_bounds_line, 'y', deck->ymin, deck->ymax);
}

bool read_deck(const char *path, struct deck *deck, struct deck_error *error) {
  *deck = (struct deck){.x_cells = 10,
                        .y_cells = 10,
                        .xmax = 100,
                        .ymax = 100,
                        .initial_timestep = 0.1,
                        .max_timestep = 1,
                        .timestep_rise = 1.5,
                        .end_time = 10,
                        .end_step = 640000,
                        .summary_frequency = 10};
  struct reader reader = {.path = path, .deck = deck, .error = error};
  FILE *file = fopen(path, "r");
  if (!file)
    return reject(&reader, "%s", strerror(errno));
  const bool valid = read_lines(&reader, file) && check_whole(&reader);
  fclose(file);
  return valid;
}

// Bounds move inwards by a hundredth of a cell, so that one on a mesh line selects no cell beyond.
static bool covers(const struct deck *deck, const struct gas_state *state, int j, int i) {
  const double dx = (deck->xmax - deck->xmin) / deck->x_cells;
  const double dy = (deck->ymax - deck->ymin) / deck->y_cells;
  const double left = deck->xmin + i * dx, right = deck->xmin + (i + 1) * dx;
  const double bottom = deck->ymin + j * dy, top = deck->ymin + (j + 1) * dy;
  const double x = state->xmin + dx / 100, y = state->ymin + dy / 100;
  if (state->geometry == RECTANGLE)
    return right >= x && left < state->xmax - dx / 100 && top >= y &&
           bottom < state->ymax - dy / 100;
  if (state->geometry == CIRCLE)
    return hypot((left + right) / 2 - x, (bottom + top) / 2 - y) <= state->radius;
  return left == x && bottom == y;
}

const struct gas_state *state_of_cell(const struct deck *deck, int j, int i) {
  const struct gas_state *state = &deck->states[deck->last_state];
  while (state > &deck->states[1] && !(state->line > 0 && covers(deck, state, j, i)))
    state--;
  return state;
}

const struct gas_state *state_of_vertex(const struct deck *deck, int j, int i) {
  const struct gas_state *last = &deck->states[1];
  for (int row = j - 1; row <= j; row++)
    for (int column = i - 1; column <= i; column++) {
      if (row < 0 || row >= deck->y_cells || column < 0 || column >= deck->x_cells)
        continue;
      const struct gas_state *state = state_of_cell(deck, row, column);
      if (state > last)
        last = state;
    }
  return last;
}
