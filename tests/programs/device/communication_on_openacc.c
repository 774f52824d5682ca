// ranks: 4
// flags: --cc=gcc -xacc -Wall -Wextra -Werror -Wno-unknown-pragmas
#include "communication.h"
