// A program that ends with a failure may be halfway through a save, so the old file stays.
// ranks: 1
#include <string.h>
#include <unistd.h>
#include <xmp_io.h>

// Runs after XMP has ended.
__attribute__((destructor)) static void check(void) {
  char text[4] = "";
  FILE *plain = fopen("state", "r");
  const int wrong = !plain || !fgets(text, sizeof text, plain) || strcmp(text, "old") != 0;
  puts(wrong ? "FAIL" : "PASS");
  fflush(stdout);
  _exit(wrong);
}

int main(void) {
  xmp_file_t *file = xmp_fopen_all("state", "w");
  xmp_fwrite_all(file, "old", 1, 3);
  xmp_fclose_all(file);
  xmp_fwrite_all(xmp_fopen_all("state", "w"), "new", 1, 3);
  return 1;
}
