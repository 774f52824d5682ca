// Every way to open a stream, and streams that fail.
// ranks: 1 3
// flags: -fxmp-parallelize -D_GNU_SOURCE -D_FORTIFY_SOURCE=2
// expect: serial
// compare: stderr
#include "check.h"
#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#ifdef _XCALABLEMP
#error "a serial program must take its serial branches"
#endif

static void show_lines(FILE *file) {
  for (char line[100]; fgets(line, sizeof line, file);)
    SHOW("read %s", line);
}

static void modes(void) {
  const char *modes[] = {"r", "r+", "w", "wx", "a", "ab+", "rb+", "w+e", "q"};
  for (int i = 0; i < 9; i++) {
    FILE *file = fopen("modes.txt", modes[i]);
    const int error = file ? 0 : errno;
    SHOW("mode %s: errno %d", modes[i], error);
    if (!file)
      continue;
    TRY(ftell(file));
    TRY(fprintf(file, "line %d\n", i));
    TRY(ftell(file));
    rewind(file);
    show_lines(file);
    TRY(fclose(file));
  }
}

static void reopening(void) {
  FILE *file = fopen("first.txt", "w");
  fputs("12 2.5 word\n", file);
  TRY(freopen("first.txt", "r", file) == file);
  int number = 0;
  double real = 0;
  TRY(fscanf(file, "%d %lf", &number, &real));
  SHOW("%d %g", number, real);
  TRY(fputc('x', file));
  TRY(freopen("first.txt", "a", file) == file);
  fputs("more\n", file);
  fclose(file);
  TRY(fclose(stdin));
  TRY(freopen("first.txt", "r", stdin) == stdin);
  show_lines(stdin);
}

static void descriptors_and_commands(void) {
  FILE *file = fdopen(open("described.txt", O_RDWR | O_CREAT, 0600), "r+");
  TRY(setvbuf(file, NULL, _IONBF, 0));
  fputs("by the stream\n", file);
  TRY(write(fileno(file), "by its descriptor\n", 18));
  rewind(file);
  show_lines(file);
  fclose(file);
  SHOW("%d %d %d", fileno(stdin), fileno(stdout), fileno(stderr));

  file = popen("echo once >> popen.txt; cat popen.txt; exit 5", "r");
  show_lines(file);
  TRY(pclose(file));
  file = popen("sort >> sorted.txt", "w");
  fputs("b\na\n", file);
  TRY(pclose(file));
  fflush(stdout);
  TRY(system("echo from the shell; exit 2"));
}

static void failures(void) {
  static char large[100000];
  FILE *file = fopen("/dev/full", "w");
  TRY(fwrite(large, 1, sizeof large, file));
  TRY(ferror(file));
  fputs("short", file);
  TRY(fclose(file));
  TRY(remove("missing"));
  perror("remove");
  TRY(rename("sorted.txt", "renamed.txt"));
}

static void wide(void) {
  setlocale(LC_ALL, "C.UTF-8");
  FILE *file = fopen("wide.txt", "w");
  TRY(fwide(file, 0));
  TRY(fwprintf(file, L"%ls = %d\n", L"\u03c0", 3));
  fputws(L"\u00e9t\u00e9", file);
  TRY(fputwc(L'\n', file));
  TRY(fwide(file, 0));
  fclose(file);
}

/* Reads, writes and seeks at random, across the buffer's ends. */
static void updates(FILE *file) {
  static char data[9000];
  unsigned long hash = 0;
  for (int step = 0; step < 400; step++) {
    const size_t size = rand() % (step % 3 ? 40 : sizeof data);
    if (rand() % 2) {
      memset(data, 'a' + step % 26, size);
      hash = hash * 31 + fwrite(data, 1, size, file);
    } else {
      for (size_t got = fread(data, 1, size, file); got > 0; got--)
        hash = hash * 31 + data[got - 1];
    }
    const int whence = rand() % 3;
    hash = hash * 31 + fseek(file, whence == SEEK_SET ? rand() % 20000 : -(rand() % 50), whence);
    hash = hash * 31 + (step % 2 ? ftell(file) : 0);
  }
  SHOW("updates %lx", hash);
  fclose(file);
}

int main(void) {
  modes();
  reopening();
  descriptors_and_commands();
  failures();
  wide();
  updates(tmpfile());
  updates(fopen("updated.bin", "w+"));
  updates(fopen("updated.bin", "a+"));
  fputs("never closed\n", fopen("left_open.txt", "w"));
  TRY(freopen("log.txt", "w", stdout) == stdout);
  TRY(ftell(stdout));
  return 0;
}
