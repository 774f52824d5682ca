// flags: -fxmp-parallelize
// expect: compile-error
// message: 'fork' cannot be used under -fxmp-parallelize
// message: 'pthread_create' cannot
// message: 'MPI_Init' cannot
// message: 'socket' cannot
// message: 'signal' cannot
// message: 'alarm' cannot
// message: 'mmap' cannot
// message: the instruction 'rdtsc' cannot
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

static void *work(void *nothing) { return nothing; }
static void stop(int number) { _exit(number); }
static unsigned (*const timer)(unsigned) = alarm;

int main(void) {
  pthread_t thread;
  fork(); // <- here
  pthread_create(&thread, 0, work, 0);
  MPI_Init(0, 0);
  signal(SIGINT, stop);
  mmap(0, 8, PROT_WRITE, MAP_SHARED, socket(AF_UNIX, SOCK_STREAM, 0), 0);
  __asm__ volatile("rdtsc");
  return timer(1);
}
