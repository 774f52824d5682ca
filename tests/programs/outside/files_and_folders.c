// POSIX files and folders, in their large-file and checked forms, also through pointers.
// ranks: 3
// flags: -fxmp-parallelize -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -D_FORTIFY_SOURCE=2 -fno-pie -no-pie
// expect: serial
// compare: stderr
#include "check.h"
#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>

static int (*volatile make_folder)(const char *, mode_t) = mkdir;
static volatile size_t five = 5;

static void files(void) {
  static double field[300000], copy[300000];
  for (int i = 0; i < 300000; i++)
    field[i] = i;
  const int file = open("field.bin", O_RDWR | O_CREAT | O_EXCL, 0640);
  TRY(open("field.bin", O_RDWR | O_CREAT | O_EXCL, 0640));
  TRY(write(file, field, sizeof field));
  TRY(dprintf(file, "end %d", 7));
  TRY(fsync(file));
  TRY(lseek(file, 0, SEEK_SET));
  TRY(read(file, copy, sizeof copy));
  TRY(memcmp(field, copy, sizeof copy));
  char text[16] = "", more[16] = "";
  TRY(pread(file, text, five, sizeof field));
  TRY(readv(file, (struct iovec[]){{more, 2}, {more + 4, 8}}, 2));
  SHOW("%s, %s, %s", text, more, more + 4);

  double *mapped = mmap(NULL, sizeof field, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
  mapped[1] += mapped[299999];
  SHOW("mapped %g", mapped[1]);
  TRY(munmap(mapped, sizeof field));
  TRY(mmap(NULL, 8, PROT_READ, MAP_PRIVATE, 999, 0));

  struct stat status;
  TRY(ftruncate(file, 80));
  TRY(fstat(file, &status));
  SHOW("%ld bytes, mode %o", (long)status.st_size, status.st_mode);
  TRY(fcntl(file, F_GETFL) & O_ACCMODE);
  TRY(close(file));
  TRY(close(file));
  TRY(isatty(STDOUT_FILENO));

  char name[] = "scratchXXXXXX";
  TRY(close(mkstemp(name)));
  TRY(unlink(name));
}

static int is_visible(const struct dirent *entry) { return entry->d_name[0] != '.'; }

static void folders(void) {
  char path[4096] = "";
  TRY(make_folder("out", 0755));
  TRY(mkdir("out", 0755));
  TRY(chdir("out"));
  SHOW("in %s", strrchr(getcwd(path, sizeof path), '/'));
  TRY(close(creat("b.dat", 0600)));
  TRY(symlink("b.dat", "a.dat"));
  TRY(readlink("a.dat", path, five));
  char *resolved = realpath("a.dat", NULL);
  SHOW("%.5s is %s", path, strrchr(resolved, '/'));
  free(resolved);

  DIR *folder = opendir(".");
  int count = 0;
  for (struct dirent *entry; (entry = readdir(folder)); count++)
    AGREE("entry %s", entry->d_name);
  TRY(count + closedir(folder));
  struct dirent **entries;
  for (count = scandir(".", &entries, is_visible, alphasort); count-- > 0; free(entries[count]))
    SHOW("scanned %s", entries[count]->d_name);
  free(entries);
  glob_t found;
  TRY(glob("*.dat", 0, NULL, &found));
  TRY(glob("../*.bin", GLOB_APPEND, NULL, &found));
  for (char **name = found.gl_pathv; *name; name++)
    SHOW("matched %s", *name);
  globfree(&found);
  TRY(rmdir("../out"));
}

int main(void) {
  files();
  folders();
  fflush(stdout);
  TRY(write(STDERR_FILENO, "once\n", 5));
  TRY(dup2(open("redirected.txt", O_WRONLY | O_CREAT, 0600), STDOUT_FILENO));
  return 0;
}
