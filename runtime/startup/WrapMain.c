#include "runtime/base/Startup.h"

/* WrapInit.c overrides this. A weak reference would not do: gold gives it an address in a PIE. */
XMPRT_HIDDEN __attribute__((weak)) char xmprt_program_calls_init = 0;

int __real_main(int argc, char **argv, char **environment);

int __wrap_main(int argc, char **argv, char **environment) {
  if (!xmprt_program_calls_init)
    xmprt_enter_main(&argc, &argv);
  const int status = __real_main(argc, argv, environment);
  xmprt_leave_main();
  return status;
}
