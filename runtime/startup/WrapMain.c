#include "runtime/base/Startup.h"

/* Defined only if the program calls xmp_init: a weak reference fetches nothing from an archive. */
extern const char xmprt_program_calls_init XMPRT_HIDDEN __attribute__((weak));

int __real_main(int argc, char **argv, char **environment);

int __wrap_main(int argc, char **argv, char **environment) {
  if (!&xmprt_program_calls_init)
    xmprt_enter_main(&argc, &argv);
  const int status = __real_main(argc, argv, environment);
  xmprt_leave_main();
  return status;
}
