/* The linker fetches this file only for a program that calls xmp_init, which puts the program's own
 * main in charge; see WrapMain.c. --wrap would not tell: lld fetches a wrapper that nothing calls.
 */
#include "runtime/base/Startup.h"

XMPRT_HIDDEN char xmprt_program_calls_init = 1;

XMPRT_HIDDEN void xmp_init(MPI_Comm comm) { xmprt_init(comm); }
