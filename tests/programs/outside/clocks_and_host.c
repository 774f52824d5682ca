// What differs from process to process and from moment to moment is the same on all ranks.
// ranks: 1 3
// flags: -fxmp-parallelize -D_GNU_SOURCE -fopenmp
// env: GREETING=hello
// expect: serial
#include "check.h"
#include <omp.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>

int main(int argc, char **argv, char **environment) {
  TRY(errno);
  struct timeval day;
  struct timespec tick;
  struct rusage usage;
  struct tms spent;
  gettimeofday(&day, NULL);
  clock_gettime(CLOCK_MONOTONIC, &tick);
  getrusage(RUSAGE_SELF, &usage);
  AGREE("%ld %ld %ld %ld", (long)day.tv_usec, tick.tv_nsec, usage.ru_minflt, (long)times(&spent));
  AGREE("%ld %ld %a", (long)time(NULL), (long)clock(), omp_get_wtime());
  TRY(labs(time(NULL) - day.tv_sec) < 100);

  long turns = 0;
  for (const double start = omp_get_wtime(); omp_get_wtime() - start < 0.01;)
    turns++;
  AGREE("%ld turns", turns);

  long seeds[3];
  char host[100];
  FILE *device = fopen("/dev/urandom", "r");
  TRY(getrandom(&seeds[0], sizeof(long), 0) + getentropy(&seeds[1], sizeof(long)) +
      fread(&seeds[2], sizeof(long), 1, device));
  AGREE("%ld %ld %ld %d", seeds[0], seeds[1], seeds[2], (int)getpid());
  TRY(gethostname(host, sizeof host));
  const struct passwd *user = getpwuid(getuid());
  SHOW("%s %s", host, user ? user->pw_name : "");
  AGREE("%ld %d %d", sysconf(_SC_AVPHYS_PAGES), omp_get_max_threads(), omp_get_num_procs());

  for (char **variable = environment; *variable; variable++)
    AGREE("%.200s", *variable);
  setenv("ANSWER", "42", 1);
  SHOW("%s %s %d %s", getenv("GREETING"), getenv("ANSWER"), argc, argv[0]);
  return 0;
}
