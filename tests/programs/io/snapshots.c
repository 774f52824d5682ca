// Two tasks each write a header and two snapshots to a file of their own, and read one back.
// ranks: 4
#include <xmp_io.h>

#define N 9

#pragma xmp nodes p[2][2]

static int record(const char *name) {
#pragma xmp nodes team[*] = *
#pragma xmp template blocks[N]
#pragma xmp template cycles[N]
#pragma xmp distribute blocks[block] onto team
#pragma xmp distribute cycles[cyclic] onto team
  double field[N], restored[N];
#pragma xmp align field[i] with blocks[i]
#pragma xmp align restored[i] with cycles[i]
#pragma xmp shadow field[2]

  xmp_range_t *all = xmp_allocate_range(1);
  xmp_set_range(all, 1, 0, N, 1);
  xmp_file_t *file = xmp_fopen_all(name, "w+");
  int wrong = xmp_fwrite_all(file, "head", 1, 4) != 4;
  for (int step = 0; step < 2; step++) {
#pragma xmp loop on blocks[i]
    for (int i = 0; i < N; i++)
      field[i] = 100 * step + i;
    wrong += xmp_fwrite_darray_all(file, xmp_desc_of(field), all) <= 0;
  }
  wrong += xmp_ftell(file) != 4 + 2 * (long long)sizeof field;
  wrong += xmp_file_sync_all(file) != 0;

  wrong += xmp_fseek(file, -(long long)sizeof field, SEEK_END) != 0;
  wrong += xmp_fread_darray_all(file, xmp_desc_of(restored), all) <= 0;
#pragma xmp loop on cycles[i]
  for (int i = 0; i < N; i++)
    wrong += restored[i] != 100 + i;
  wrong += xmp_fclose_all(file) != 0;
  xmp_free_range(all);
#pragma xmp task on team[0]
  wrong += remove(name) != 0;
  return wrong;
}

int main(void) {
  int wrong = 0;
#pragma xmp tasks
  {
#pragma xmp task on p[0][:]
    wrong = record("first.bin");
#pragma xmp task on p[1][:]
    wrong = record("second.bin");
  }
#pragma xmp reduction(+ : wrong)
#pragma xmp task on p[0][0]
  puts(wrong == 0 ? "PASS" : "FAIL");
  return wrong != 0;
}
