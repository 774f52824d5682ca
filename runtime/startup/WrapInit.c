/* Linking this file is what puts the program's own main in charge; see WrapMain.c. */
#include "runtime/base/Startup.h"

XMPRT_HIDDEN const char xmprt_program_calls_init = 1;

void __wrap_xmp_init(MPI_Comm comm) { xmprt_init(comm); }
