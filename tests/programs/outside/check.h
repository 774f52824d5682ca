/* What these programs print comes from rank 0 alone. So each value also goes into the name of a
 * file that is looked for, and the run stops if some rank asks for another. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define SAY(show, ...)                                                                             \
  do {                                                                                             \
    char line_[512];                                                                               \
    snprintf(line_, sizeof line_, __VA_ARGS__);                                                    \
    if (access(line_, F_OK) != 0 && (show))                                                        \
      puts(line_);                                                                                 \
  } while (0)

/* The same on all ranks and in the serial run. */
#define SHOW(...) SAY(1, __VA_ARGS__)
/* The same on all ranks. */
#define AGREE(...) SAY(0, __VA_ARGS__)

/* The result of a call, and errno if it is negative. */
#define TRY(call)                                                                                  \
  do {                                                                                             \
    const long result_ = (long)(call);                                                             \
    const int error_ = result_ < 0 ? errno : 0;                                                    \
    SHOW("%s = %ld, errno %d", #call, result_, error_);                                            \
  } while (0)
