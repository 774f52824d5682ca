/* The last node is killed between the start and the end of an exchange. Each node first prints the
 * files that it shares, which must be gone when the job is. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <xmp.h>

#define N 512
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
double a[N][N];
#pragma xmp align a[i][*] with t[i]
#pragma xmp shadow a[8][0]

static void printSharedFiles(void) {
  char line[4096];
  FILE *maps = fopen("/proc/self/maps", "r");
  while (fgets(line, sizeof line, maps))
    if (strstr(line, " rw-s ") && strchr(line, '/'))
      printf("shares %s", strchr(line, '/'));
  fclose(maps);
  fflush(stdout);
}

int main(void) {
  for (long step = 0;; step++) {
    if (step == 100)
      printSharedFiles();
#pragma xmp reflect(a) async(1)
    if (step == 200 && xmp_node_num() == xmp_num_nodes()) {
      fputs("killed\n", stderr);
      raise(SIGKILL);
    }
#pragma xmp wait_async(1)
  }
}
