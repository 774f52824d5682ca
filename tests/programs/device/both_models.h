// What lets one test run under OpenACC and under OpenMP: each build ignores the other's pragmas.
#include <stdio.h>
#include <stdlib.h>
#include <xmp.h>

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#ifdef _OPENACC
#include <openacc.h>
// Without a GPU there is one copy, so nothing can be said of the other.
#define SEPARATE (acc_get_device_type() != acc_device_host)
#define KERNEL(...) PRAGMA(acc parallel loop __VA_ARGS__)
#define SERIAL PRAGMA(acc serial)
#define DATA(...) PRAGMA(acc data copy(__VA_ARGS__))
#define ENTER(...) PRAGMA(acc enter data copyin(__VA_ARGS__))
#define EXIT(...) PRAGMA(acc exit data copyout(__VA_ARGS__))
#define TO_HOST(...) PRAGMA(acc update self(__VA_ARGS__))
#define TO_DEVICE(...) PRAGMA(acc update device(__VA_ARGS__))
#else
#define SEPARATE 1
// On this device a pointer that the translator forgot to map would work, so that is made an error.
#define KERNEL(...) PRAGMA(omp target teams distribute parallel for defaultmap(none: pointer) __VA_ARGS__)
#define SERIAL PRAGMA(omp target)
#define DATA(...) PRAGMA(omp target data map(tofrom: __VA_ARGS__))
#define ENTER(...) PRAGMA(omp target enter data map(to: __VA_ARGS__))
#define EXIT(...) PRAGMA(omp target exit data map(from: __VA_ARGS__))
#define TO_HOST(...) PRAGMA(omp target update from(__VA_ARGS__))
#define TO_DEVICE(...) PRAGMA(omp target update to(__VA_ARGS__))
#endif

static int failures;

#define CHECK(condition) check(condition, __FILE__, __LINE__)

static void check(int holds, const char *file, int line) {
  if (!holds && failures++ < 10)
    fprintf(stderr, "%s:%d: FAIL on node %d\n", file, line, xmpc_all_node_num());
}

static int verdict(void) {
#pragma xmp reduction(+:failures)
  if (failures == 0 && xmpc_all_node_num() == 0)
    puts("PASS");
  return failures != 0;
}
