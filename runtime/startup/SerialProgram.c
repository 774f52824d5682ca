/* The linker fetches this file for -fxmp-parallelize. The runtime must be up while the program's
 * own constructors and destructors run, whose priorities start at 101. */
#include "runtime/base/Startup.h"

XMPRT_HIDDEN char xmprt_serial_program;

#define ENTRY_OF(array) __attribute__((used, section(array ".00100")))

/* The C library passes these main's arguments. */
ENTRY_OF(".init_array") static void (*begin)(int, char **) = xmprt_begin_serial_program;
ENTRY_OF(".fini_array") static void (*end)(void) = xmprt_end_serial_program;
