// The input file: a name and a value on each line, and comments after #.
#include "patterns.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool read_count(const char *text, long most, int *count) {
  char *end;
  const long value = strtol(text, &end, 10);
  *count = (int)value;
  return *end == '\0' && value >= 1 && value <= most;
}

static bool read_rate(const char *text, double *rate) {
  char *end;
  *rate = strtod(text, &end);
  return *end == '\0' && *rate >= 0 && *rate <= 0.12;
}

static bool set(struct input *input, const char *name, const char *value) {
  if (strcmp(name, "nx") == 0)
    return read_count(value, 1000000, &input->nx);
  if (strcmp(name, "ny") == 0)
    return read_count(value, 1000000, &input->ny);
  if (strcmp(name, "steps") == 0)
    return read_count(value, 1000000000, &input->steps);
  if (strcmp(name, "report_every") == 0)
    return read_count(value, 1000000000, &input->report_every);
  if (strcmp(name, "seeds") == 0)
    return read_count(value, 1000000000, &input->seeds);
  if (strcmp(name, "feed") == 0)
    return read_rate(value, &input->feed);
  if (strcmp(name, "kill") == 0)
    return read_rate(value, &input->kill);
  if (strcmp(name, "picture") == 0) {
    strcpy(input->picture, value);
    return true;
  }
  return false;
}

bool read_input(const char *path, struct input *input) {
  *input = (struct input){128, 128, 1000, 1000, 4, 0.035, 0.065, "patterns.pgm"};
  FILE *file = fopen(path, "r");
  if (!file) {
    perror(path);
    return false;
  }
  bool good = true;
  char *line = NULL;
  size_t capacity = 0;
  for (int number = 1; good && getline(&line, &capacity, file) != -1; number++) {
    line[strcspn(line, "#\r\n")] = '\0';
    char name[256], value[256], extra;
    const int words = sscanf(line, "%255s %255s %c", name, value, &extra);
    good = words == EOF || (words == 2 && set(input, name, value));
    if (!good)
      fprintf(stderr, "%s:%d: unknown name or bad value in '%s'\n", path, number, line);
  }
  if (ferror(file)) {
    perror(path);
    good = false;
  }
  free(line);
  fclose(file);
  return good;
}
