// V as a grey picture, in Netpbm's binary PGM format.
#include "patterns.h"

#include <stdio.h>

bool write_picture(const char *path, const struct model *model) {
  const int nx = model->nx, ny = model->ny;
  const double greatest = greatest_v(model);
  FILE *file = fopen(path, "wb");
  if (!file) {
    perror(path);
    return false;
  }
  fprintf(file, "P5\n%d %d\n255\n", nx, ny);
  for (int j = ny; j >= 1; j--)
    for (int i = 1; i <= nx; i++)
      fputc(greatest > 0 ? (int)(255 * model->v[AT(j, i)] / greatest) : 0, file);
  const bool failed = ferror(file);
  if (fclose(file) != 0 || failed) {
    perror(path);
    return false;
  }
  return true;
}
