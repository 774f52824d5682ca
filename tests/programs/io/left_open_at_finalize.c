// After xmp_finalize the program may still fail, so a file that it left open replaces nothing yet.
// Until then, the job itself reads what it has written.
// ranks: 1
#include <string.h>
#include <unistd.h>
#include <xmp.h>
#include <xmp_io.h>

static char seen[4];

// Runs after the exit handlers.
__attribute__((destructor)) static void check(void) {
  char text[4] = "";
  FILE *plain = fopen("state", "r");
  const int wrong = !plain || !fgets(text, sizeof text, plain) || strcmp(text, "old") != 0 ||
                    strcmp(seen, "new") != 0;
  puts(wrong ? "FAIL" : "PASS");
  fflush(stdout);
  _exit(wrong);
}

int main(void) {
  xmp_file_t *file = xmp_fopen_all("state", "w");
  xmp_fwrite_all(file, "old", 1, 3);
  xmp_fclose_all(file);
  file = xmp_fopen_all("state", "w");
  xmp_fwrite_all(file, "new", 1, 3);
  xmp_file_sync_all(file);
  xmp_file_t *reader = xmp_fopen_all("state", "r");
  xmp_fread_all(reader, seen, 1, 3);
  xmp_fclose_all(reader);
  xmp_finalize();
  MPI_Finalize();
  return 1;
}
